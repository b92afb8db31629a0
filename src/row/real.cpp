#include <algorithm>
#include <charconv>
#include <cmath>

#include "rowcast/row/digits.h"
#include "rowcast/row/numbers.h"
#include "shortest.h"

namespace rowcast {
namespace {

// A Shortest as text: two words of eight digits, and one digit more.
class Digits {
 public:
  explicit Digits(const Shortest& value)
      : head_(eight_digits(value.first_sixteen / kPowersOfTen[8])),
        middle_(eight_digits(value.first_sixteen % kPowersOfTen[8])),
        last_(value.last) {}

  // Counts the digits without the zeros at the end, but at least one.
  [[nodiscard]] int count() const {
    constexpr std::uint64_t kZeros = 0x3030'3030'3030'3030;
    const auto used = [](std::uint64_t word) {
      return (static_cast<int>(std::bit_width((word ^ kZeros) | 1)) + 7) / 8;
    };
    if (((middle_ ^ kZeros) | last_) == 0) return used(head_);
    return std::max(8 + used(middle_), last_ != 0 ? 17 : 0);  // A branch between these would often miss.
  }

  // Writes all 17 digits.
  char* write(char* out) const {
    out = write_eight(middle_, 0, write_eight(head_, 0, out));
    *out = static_cast<char>('0' + last_);
    return out + 1;
  }

  // Writes all 17 digits, with a point after the first `whole`, which are 1 to 16.
  void write_with_point(int whole, char* out) const {
    write(out + 1);
    write_eight(head_, 0, out);
    if (whole < 8) {
      write_eight(head_, whole, out + whole + 1);
      write_eight(middle_, 0, out + 9);
    } else {
      std::memmove(out + 8, out + 9, whole - 8);
    }
    out[whole] = '.';
  }

 private:
  std::uint64_t head_;
  std::uint64_t middle_;
  std::uint64_t last_;
};

char* write_sign(bool negative, char* out) {
  *out = '-';
  return out + (negative ? 1 : 0);
}

// What follows a number that has no fraction.
enum class Whole { kBare, kPointZero };

char* write_fixed(const Shortest& value, Whole whole, char* out) {
  const Digits digits(value);
  const int count = digits.count();
  if (value.point <= 0) {
    out = std::fill_n(write_text("0.", out), -value.point, '0');
    digits.write(out);
    return out + count;
  }
  if (value.point < 17) {
    digits.write_with_point(value.point, out);
    if (whole == Whole::kBare && count <= value.point) return out + value.point;
    return out + std::max(count, value.point + 1) + 1;
  }
  out = std::fill_n(digits.write(out), value.point - 17, '0');
  return whole == Whole::kBare ? out : write_text(".0", out);
}

[[gnu::noinline]] char* write_scientific(Shortest value, Whole whole, char marker, char* out) {
  out = write_fixed({value.first_sixteen, value.last, 1}, whole, out);
  *out++ = marker;
  return write_signed(value.point - 1, out);
}

// Java always prints two digits, and takes the closest pair. Only subnormal numbers are coarse enough for
// that to differ from one digit and a zero.
template <typename Real>
char* write_closest_pair(Real magnitude, char* out) {
  char* const end = std::to_chars(out, out + 16, magnitude, std::chars_format::scientific, 1).ptr;
  out[3] = 'E';
  return end;
}

template <typename Real>
[[gnu::noinline]] char* write_unusual_java(Real value, char* out) {
  if (std::isnan(value)) return write_text("NaN", out);
  out = write_sign(std::signbit(value), out);
  if (std::isinf(value)) return write_text("Infinity", out);
  if (value == 0) return write_text("0.0", out);
  const Shortest decimal = shortest(std::abs(value));
  if (!std::isnormal(value) && Digits(decimal).count() == 1) return write_closest_pair(std::abs(value), out);
  return write_scientific(decimal, Whole::kPointZero, 'E', out);
}

template <typename Real>
char* write_java(Real value, char* out) {
  const Real magnitude = std::abs(value);
  const bool is_fixed = magnitude >= static_cast<Real>(1e-3) && magnitude < static_cast<Real>(1e7);
  if (!is_fixed) return write_unusual_java(value, out);
  return write_fixed(shortest(magnitude), Whole::kPointZero, write_sign(value < 0, out));
}

}  // namespace

[[gnu::flatten]] char* write_java_real(float value, char* out) { return write_java(value, out); }
[[gnu::flatten]] char* write_java_real(double value, char* out) { return write_java(value, out); }

char* write_mysql_real(double value, char* out) {
  out = write_sign(std::signbit(value), out);
  const Shortest decimal = shortest(std::abs(value));
  const bool fixed = decimal.point > -15 && (decimal.point <= 15 || Digits(decimal).count() > decimal.point);
  return fixed ? write_fixed(decimal, Whole::kPointZero, out)
               : write_scientific(decimal, Whole::kBare, 'e', out);
}

char* write_plain_real(double value, char* out) {
  if (std::isnan(value)) return write_text("NaN", out);
  out = write_sign(std::signbit(value), out);
  return std::isinf(value) ? write_text("Inf", out)
                           : write_fixed(shortest(std::abs(value)), Whole::kBare, out);
}

}  // namespace rowcast
