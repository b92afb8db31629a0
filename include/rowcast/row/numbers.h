#pragma once
#include <cstddef>
#include <cstdint>

#include "rowcast/base/bytes.h"

// Readers may touch 8 bytes whatever the width, and writers up to 32 past the end that they return.
namespace rowcast {

// Widths are 1 to 8.
inline std::uint64_t read_unsigned(const std::uint8_t* data, std::size_t width) {
  return load<std::uint64_t>(data) & ~std::uint64_t{0} >> (64 - 8 * width);
}

inline std::int64_t read_signed(const std::uint8_t* data, std::size_t width) {
  return static_cast<std::int64_t>(load<std::uint64_t>(data) << (64 - 8 * width)) >> (64 - 8 * width);
}

inline std::uint64_t read_big_endian(const std::uint8_t* data, std::size_t width) {
  return __builtin_bswap64(load<std::uint64_t>(data)) >> (64 - 8 * width);
}

inline unsigned read_year(const std::uint8_t* data) { return *data == 0 ? 0 : 1900U + *data; }

// Plain digits at full scale, at most precision + 3 bytes. Throws DecodeError.
char* write_decimal(const std::uint8_t* data, std::size_t precision, std::size_t scale, char* out);

// Each of these writes the shortest digits that read back as the same value.

// These write as Java's toString does: 1.0, 0.001, 1.0E7, NaN, -Infinity.
char* write_java_real(float value, char* out);
char* write_java_real(double value, char* out);

// This writes as MySQL does inside JSON: 1.0, 0.00001, 1e15. The value is finite.
char* write_mysql_real(double value, char* out);

// write_plain_real() never writes an exponent: 1, 0.00001, NaN, -Inf.
constexpr std::size_t kMaxPlainRealBytes = 350;
char* write_plain_real(double value, char* out);

}  // namespace rowcast
