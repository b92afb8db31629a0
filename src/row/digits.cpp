#include "rowcast/row/digits.h"

namespace rowcast {

constinit const std::array<std::uint32_t, 10'000> kFourDigits = [] {
  std::array<std::uint32_t, 10'000> table{};
  for (std::uint32_t i = 0; i < table.size(); ++i)
    table[i] = 0x3030'3030 | i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24;
  return table;
}();

[[gnu::noinline]] char* write_nine_digits_or_more(std::uint64_t value, char* out) {
  constexpr std::uint64_t kEight = kPowersOfTen[8];
  const std::uint64_t high = value / kEight;
  if (high < 100) {  // This holds for every 32-bit number.
    const std::size_t skipped = high < 10 ? 7 : 6;
    out = write_eight(std::uint64_t{kFourDigits[high]} << 32, skipped, out);
  } else {
    out = write_unsigned(high, out);
  }
  return write_eight(eight_digits(value % kEight), 0, out);
}

}  // namespace rowcast
