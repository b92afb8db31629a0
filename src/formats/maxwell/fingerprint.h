#pragma once
#include <string>
#include <string_view>

#include "cipher.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// These implement the methods of Format. `cipher` is null without encryption.
std::string maxwell_fingerprint(std::string_view value, const Cipher* cipher);
LineKind maxwell_kind_of(std::string_view value, const Cipher* cipher);

}  // namespace rowcast
