#pragma once
#include <span>
#include <string_view>

#include "rowcast/row/filter.h"
#include "rowcast/schema/schema.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Whether the text of a statement that wrote to those tables could hold a value that the filter or the
// transforms hide. No output can see into such text, so it must then be left out as a whole.
[[nodiscard]] bool may_show_hidden(std::string_view query, std::span<const TableName> written,
                                   const Schema& schema, const Filter& filter, const Transforms& transforms);

}  // namespace rowcast
