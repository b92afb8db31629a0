#include <array>

#include "rowcast/base/error.h"
#include "rowcast/row/digits.h"
#include "rowcast/row/numbers.h"
#include "rowcast/schema/table.h"

namespace rowcast {
namespace {

// A decimal is stored in big-endian groups of nine digits, with a shorter one at each end.
constexpr std::size_t kGroupDigits = 9;
// These are the bytes that so many digits take on one side of the point, up to two groups.
constexpr auto kDigitBytes = [] {
  std::array<std::uint8_t, 2 * kGroupDigits + 1> bytes{};
  for (std::size_t digits = 0; digits < bytes.size(); ++digits)
    bytes[digits] = static_cast<std::uint8_t>(decimal_bytes(digits, 0));
  return bytes;
}();

[[noreturn, gnu::noinline]] void fail_group(std::uint64_t group, std::size_t digits) {
  throw DecodeError("a decimal has {} in a group of {} digits", group, digits);
}

// The first bit is set unless the number is negative, and then every bit is inverted.
class GroupReader {
 public:
  explicit GroupReader(const std::uint8_t* data)
      : data_(data), inversion_(*data < 0x80 ? ~std::uint32_t{0} : 0) {}

  [[nodiscard]] bool negative() const { return inversion_ != 0; }

  std::uint32_t next(std::size_t digits) {
    const std::size_t width = kDigitBytes[digits];
    const std::uint32_t bits = __builtin_bswap32(load<std::uint32_t>(data_)) ^ inversion_ ^ sign_bit_;
    const std::uint32_t group = bits >> (32 - 8 * width);
    if (group >= kPowersOfTen[digits]) fail_group(group, digits);
    data_ += width;
    sign_bit_ = 0;
    return group;
  }

 private:
  const std::uint8_t* data_;
  std::uint32_t inversion_;
  std::uint32_t sign_bit_ = 0x8000'0000;
};

char* write_whole_part(GroupReader& groups, std::size_t digits, char* out) {
  std::uint32_t leading = digits % kGroupDigits != 0 ? groups.next(digits % kGroupDigits) : 0;
  std::size_t left = digits / kGroupDigits;
  for (; leading == 0 && left > 0; --left) leading = groups.next(kGroupDigits);
  out = write_unsigned(leading, out);
  for (; left > 0; --left) out = write_padded(groups.next(kGroupDigits), kGroupDigits, out);
  return out;
}

[[gnu::noinline, gnu::flatten]] char* write_by_groups(const std::uint8_t* data, std::size_t precision,
                                                      std::size_t scale, char* out) {
  GroupReader groups(data);
  *out = '-';
  out = write_whole_part(groups, precision - scale, out + (groups.negative() ? 1 : 0));
  if (scale > 0) *out++ = '.';
  while (scale > 0) {
    const std::size_t digits = scale < kGroupDigits ? scale : kGroupDigits;
    out = write_padded(groups.next(digits), digits, out);
    scale -= digits;
  }
  return out;
}

}  // namespace

// Most columns have a whole part that fits one word, and a fraction that fits one group.
char* write_decimal(const std::uint8_t* data, std::size_t precision, std::size_t scale, char* out) {
  const std::size_t whole_digits = precision - scale;
  if (whole_digits == 0 || whole_digits > 2 * kGroupDigits || scale > 8)
    return write_by_groups(data, precision, scale, out);

  const std::uint64_t negative = (*data ^ 0x80U) >> 7;
  const auto read = [&](const std::uint8_t* at, std::uint64_t sign_bit, std::size_t width) {
    return (__builtin_bswap64(load<std::uint64_t>(at)) ^ (0 - negative) ^ sign_bit) >> (64 - 8 * width);
  };
  const std::size_t whole_bytes = kDigitBytes[whole_digits];
  const std::uint64_t groups = read(data, std::uint64_t{1} << 63, whole_bytes);
  const std::uint64_t low = groups & 0xffff'ffff;
  const std::uint64_t whole = (groups >> 32) * kPowersOfTen[kGroupDigits] + low;
  const std::uint64_t fraction = scale == 0 ? 0 : read(data + whole_bytes, 0, kDigitBytes[scale]);
  if (low >= kPowersOfTen[kGroupDigits] || whole >= kPowersOfTen[whole_digits] ||
      fraction >= kPowersOfTen[scale])
    return write_by_groups(data, precision, scale, out);  // It names the damage.

  *out = '-';
  out = write_unsigned(whole, out + negative);
  if (scale == 0) return out;
  *out++ = '.';
  return scale == 2 ? write_digits<2>(fraction, out) : write_eight(eight_digits(fraction), 8 - scale, out);
}

}  // namespace rowcast
