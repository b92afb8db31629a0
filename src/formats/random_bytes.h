#pragma once
#include <array>
#include <cstdint>

#include "rowcast/base/buffer.h"

namespace rowcast {

// Returns bytes from OpenSSL's generator, which is asked for many at a time. Throws Error.
std::array<std::uint8_t, 16> random_block();

// Appends a version 4 UUID, without quotes.
void append_random_uuid(Buffer& out);

}  // namespace rowcast
