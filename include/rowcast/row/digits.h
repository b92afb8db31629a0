#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Each writer returns the end of its text, and may overwrite up to 8 bytes past that.
namespace rowcast {

inline constexpr auto kPowersOfTen = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// The four digits of each number below 10,000, one in each byte with the first lowest.
extern const std::array<std::uint32_t, 10'000> kFourDigits;

inline char* write_text(std::string_view text, char* out) {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

// The last `kCount` digits, up to 4, of a value below 10,000.
template <std::size_t kCount>
[[gnu::always_inline]] inline char* write_digits(std::size_t value, char* out) {
  std::memcpy(out, reinterpret_cast<const char*>(&kFourDigits[value]) + 4 - kCount, kCount);
  return out + kCount;
}

// Returns the eight digits of a value below 10^8, in the form of kFourDigits.
[[gnu::always_inline]] inline std::uint64_t eight_digits(std::uint64_t value) {
  const auto narrow = static_cast<std::uint32_t>(value);
  return kFourDigits[narrow / 10'000] | std::uint64_t{kFourDigits[narrow % 10'000]} << 32;
}

// Writes eight digits less the first `skipped`, which is 0 to 7.
[[gnu::always_inline]] inline char* write_eight(std::uint64_t digits, std::size_t skipped, char* out) {
  const std::uint64_t text = digits >> 8 * skipped;
  std::memcpy(out, &text, sizeof text);
  return out + 8 - skipped;
}

// Exactly `count` digits, 1 to 20, of a value that has no more.
[[gnu::always_inline]] inline char* write_padded(std::uint64_t value, std::size_t count, char* out) {
  constexpr std::uint64_t kEight = kPowersOfTen[8];
  if (count <= 8) return write_eight(eight_digits(value), 8 - count, out);
  std::uint64_t high = value / kEight;
  if (count > 16) {
    out = write_eight(eight_digits(high / kEight), 24 - count, out);
    high %= kEight;
    count = 16;
  }
  return write_eight(eight_digits(value % kEight), 0, write_eight(eight_digits(high), 16 - count, out));
}

[[gnu::always_inline]] inline std::size_t count_digits(std::uint64_t value) {
  const std::size_t at_least = static_cast<std::size_t>(std::bit_width(value | 1)) * 1233 >> 12;  // log10(2)
  return at_least + ((value | 1) >= kPowersOfTen[at_least] ? 1 : 0);
}

char* write_nine_digits_or_more(std::uint64_t value, char* out);

[[gnu::always_inline]] inline char* write_unsigned(std::uint64_t value, char* out) {
  if (value >= kPowersOfTen[8]) return write_nine_digits_or_more(value, out);
  constexpr std::uint64_t kZerosButTheLast = 0x0030'3030'3030'3030;
  const std::uint64_t digits = eight_digits(value);
  return write_eight(digits, static_cast<unsigned>(__builtin_ctzll(digits ^ kZerosButTheLast)) / 8, out);
}

[[gnu::always_inline]] inline char* write_signed(std::int64_t value, char* out) {
  auto magnitude = static_cast<std::uint64_t>(value);
  if (value < 0) {
    *out++ = '-';
    magnitude = 0 - magnitude;
  }
  return write_unsigned(magnitude, out);
}

}  // namespace rowcast
