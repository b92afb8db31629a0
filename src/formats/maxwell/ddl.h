#pragma once
#include <string_view>

#include "rowcast/formats/format.h"

namespace rowcast {

// `attributes` are a script's members, each with a comma.
void append_ddl_message(const DdlChange& change, std::string_view sql, std::string_view attributes,
                        const Envelope& envelope, const OutputConfig& config, Buffer& out);

}  // namespace rowcast
