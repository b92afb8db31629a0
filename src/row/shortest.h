#pragma once
#include <dragonbox/dragonbox.h>

#include <array>
#include <bit>
#include <cstdint>

#include "rowcast/row/digits.h"

// The shortest decimal that reads back as a finite magnitude, and of several such the closest.
namespace rowcast {

// 0.digits times ten to the power `point`. The digits are filled up to 17 with zeros.
struct Shortest {
  std::uint64_t first_sixteen;
  std::uint64_t last;
  int point;

  bool operator==(const Shortest&) const = default;
};

template <typename Real>
[[gnu::noinline]] Shortest shortest_of_any(Real magnitude) {
  namespace policy = jkj::dragonbox::policy;
  if (magnitude == 0) return {0, 0, 1};  // The library takes no zero.
  const auto decimal =
      jkj::dragonbox::to_decimal(magnitude, policy::sign::ignore, policy::trailing_zero::ignore);
  const std::size_t count = count_digits(decimal.significand);
  const std::uint64_t digits = decimal.significand * kPowersOfTen[17 - count];
  return {digits / 10, digits % 10, static_cast<int>(count) + decimal.exponent};
}

// The gap between neighbouring doubles, times the power of ten that brings it between 1 and 10.
struct ScaledGap {
  static constexpr int kFractionBits = 60;

  std::uint64_t fixed_point;
  int power;
};

// For gaps of 2^-1 to 2^-85. Within these, a gap and its half are exact.
inline constexpr auto kScaledGaps = [] {
  constexpr std::uint64_t kOne = std::uint64_t{1} << ScaledGap::kFractionBits;
  std::array<ScaledGap, 85> gaps{};
  ScaledGap gap{kOne, 0};
  for (ScaledGap& next : gaps) {
    gap.fixed_point /= 2;
    if (gap.fixed_point < kOne) gap = {gap.fixed_point * 10, gap.power + 1};
    next = gap;
  }
  return gaps;
}();

// From about 1e-10 to 4e15, one exact product gives the digits, with no branch that depends on them.
// Dragonbox alone makes writing such a double take up to 1.6 times as long, and std::to_chars 3 to 4 times.
inline Shortest shortest(double magnitude) {
  constexpr std::uint64_t kImplicitBit = std::uint64_t{1} << 52;
  constexpr std::uint64_t kExponentOfGapOneHalf = 1074;
  constexpr int kBits = ScaledGap::kFractionBits;
  constexpr std::uint64_t kOne = std::uint64_t{1} << kBits;
  const auto bits = std::bit_cast<std::uint64_t>(magnitude);
  const std::uint64_t index = kExponentOfGapOneHalf - (bits >> 52);
  // A power of two has a nearer neighbour below it than above.
  if (index >= kScaledGaps.size() || bits % kImplicitBit == 0) return shortest_of_any(magnitude);

  const ScaledGap gap = kScaledGaps[index];
  const auto scaled = static_cast<unsigned __int128>(bits % kImplicitBit + kImplicitBit) * gap.fixed_point;
  std::uint64_t tens = static_cast<std::uint64_t>(scaled >> kBits) / 10;
  // Both terms wrap around, but their difference is below ten and fits.
  const std::uint64_t rest = static_cast<std::uint64_t>(scaled) - tens * 10 * kOne;

  // A multiple of ten within half a gap is the shortest. No whole number lies at just that distance.
  const std::uint64_t reach = gap.fixed_point / 2;
  const bool down = rest < reach;
  const bool up = rest > 10 * kOne - reach;
  const std::uint64_t nearest_even = (rest + kOne / 2 - 1 + rest / kOne % 2) / kOne;
  const std::uint64_t last = nearest_even * (1 - (std::uint64_t{down} + up));  // 0 for such a multiple.
  tens += up;

  // With only 16 digits in all, `last` joins the others.
  const std::uint64_t lacks_digit = tens < kPowersOfTen[15];
  return {tens + lacks_digit * (tens * 9 + last), last * (1 - lacks_digit),
          17 - gap.power - static_cast<int>(lacks_digit)};
}

inline Shortest shortest(float magnitude) { return shortest_of_any(magnitude); }

}  // namespace rowcast
