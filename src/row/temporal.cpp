#include "rowcast/row/temporal.h"

#include <array>
#include <chrono>

#include "rowcast/base/error.h"
#include "rowcast/row/digits.h"
#include "rowcast/row/numbers.h"

namespace rowcast {
namespace {

constexpr std::uint32_t kMaxHours = 838;
constexpr std::uint32_t kMillion = 1'000'000;
constexpr std::uint32_t kSecondsPerDay = 86'400;

// The index is the scale.
constexpr std::uint8_t kMariadbTimeBytes[] = {3, 4, 4, 5, 5, 5, 6};
constexpr std::uint8_t kMariadbDateTimeBytes[] = {5, 6, 6, 7, 7, 7, 8};

constexpr std::size_t fraction_bytes(std::size_t scale) { return (scale + 1) / 2; }
constexpr std::uint32_t narrow(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint64_t magnitude(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

// Removes the last digit in base `radix` from `value`, and returns it.
std::uint32_t take(std::uint64_t& value, std::uint64_t radix) {
  const std::uint32_t digit = narrow(value % radix);
  value /= radix;
  return digit;
}

std::uint32_t to_microseconds(std::uint64_t fraction, std::size_t digits) {
  return narrow(fraction * kPowersOfTen[6 - digits]);
}

// A fraction of `digits` digits.
std::uint32_t read_fraction(const std::uint8_t* data, std::size_t digits) {
  return digits == 0 ? 0 : to_microseconds(read_big_endian(data, fraction_bytes(digits)), digits);
}

[[noreturn, gnu::noinline]] void fail_range(Temporal value) {
  throw DecodeError("{}-{}-{} {}:{}:{}.{:06} is no date or time that a server stores", value.year,
                    value.month, value.day, value.hour, value.minute, value.second, value.microsecond);
}

inline Temporal checked(const Temporal& value, std::uint32_t max_hour) {
  if (value.year > 9999 || value.month > 12 || value.day > 31 || value.hour > max_hour || value.minute > 59 ||
      value.second > 59 || value.microsecond >= kMillion) {
    fail_range(value);
  }
  return value;
}

// The encodings differ in the room that they give each part of one number.
struct Radixes {
  std::uint64_t sixty;
  std::uint64_t hour;
  std::uint64_t day;
  std::uint64_t month;
};
constexpr Radixes kBitFields{64, 32, 32, 13};
constexpr Radixes kDecimalDigits{100, 100, 100, 100};
constexpr Radixes kDense{60, 24, 32, 13};

template <Radixes kRadixes>
Temporal split_time(std::uint64_t number, std::uint32_t microsecond, bool negative) {
  Temporal value{.microsecond = microsecond, .negative = negative};
  value.second = take(number, kRadixes.sixty);
  value.minute = take(number, kRadixes.sixty);
  value.hour = narrow(number);
  return checked(value, kMaxHours);
}

template <Radixes kRadixes>
Temporal split_date_time(std::uint64_t number, std::uint32_t microsecond) {
  Temporal value{.microsecond = microsecond};
  value.second = take(number, kRadixes.sixty);
  value.minute = take(number, kRadixes.sixty);
  value.hour = take(number, kRadixes.hour);
  value.day = take(number, kRadixes.day);
  value.month = take(number, kRadixes.month);
  value.year = narrow(number);
  return checked(value, 23);
}

struct Day {
  std::uint8_t year;  // 0 to 3.
  std::uint8_t month;
  std::uint8_t day;
};

// The table starts in 1970.
constexpr auto kDaysOfFourYears = [] {
  std::array<Day, 4 * 365 + 1> days{};
  for (std::size_t i = 0; i < days.size(); ++i) {
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{i}}};
    days[i] = {static_cast<std::uint8_t>(int{date.year()} - 1970),
               static_cast<std::uint8_t>(unsigned{date.month()}),
               static_cast<std::uint8_t>(unsigned{date.day()})};
  }
  return days;
}();

Temporal from_epoch(std::uint64_t stored, std::uint32_t microsecond) {
  constexpr std::uint32_t kFirstOfMarch2100 = 47'541;
  constexpr std::uint32_t kCycleDays = kDaysOfFourYears.size();
  const std::uint32_t seconds = narrow(stored);
  if (seconds == 0 && microsecond == 0) return {};
  const std::uint32_t whole_days = seconds / kSecondsPerDay;
  // Later days step over the leap day that 2100 lacks.
  const std::uint32_t days = whole_days + (whole_days >= kFirstOfMarch2100 ? 1 : 0);
  const Day& date = kDaysOfFourYears[days % kCycleDays];
  const std::uint32_t minutes = seconds % kSecondsPerDay / 60;
  const Temporal value{1970 + days / kCycleDays * 4 + date.year,
                       date.month,
                       date.day,
                       minutes / 60,
                       minutes % 60,
                       seconds % 60,
                       microsecond};
  if (microsecond >= kMillion) fail_range(value);
  return value;
}

}  // namespace

std::size_t temporal_bytes(Encoding encoding, std::size_t scale) {
  switch (encoding) {
    case Encoding::kDateTime:
      return 5 + fraction_bytes(scale);
    case Encoding::kOldDateTime:
      return 8;
    case Encoding::kMariadbTime:
      return kMariadbTimeBytes[scale];
    case Encoding::kMariadbDateTime:
      return kMariadbDateTimeBytes[scale];
    case Encoding::kTimestamp:
    case Encoding::kOldTimestamp:
    case Encoding::kMariadbTimestamp:
      return 4 + fraction_bytes(scale);
    default:
      return 3 + fraction_bytes(scale);
  }
}

Temporal read_date(const std::uint8_t* data) {
  const std::uint32_t bits = narrow(read_unsigned(data, 3));
  return checked({.year = bits >> 9, .month = bits >> 5 & 15, .day = bits & 31}, 0);
}

Temporal read_time(const ColumnPlan& column, const std::uint8_t* data) {
  if (column.encoding == Encoding::kOldTime) {
    const std::int64_t digits = read_signed(data, 3);
    return split_time<kDecimalDigits>(magnitude(digits), 0, digits < 0);
  }
  // The other two are offset so that they sort as unsigned numbers.
  const auto stored = static_cast<std::int64_t>(read_big_endian(data, column.width));
  if (column.encoding == Encoding::kMariadbTime) {
    const std::uint64_t per_second = kPowersOfTen[column.scale];
    const std::int64_t ticks = stored - static_cast<std::int64_t>(per_second * (kMaxHours + 1) * 3600);
    std::uint64_t seconds = magnitude(ticks);
    const std::uint32_t microsecond = to_microseconds(take(seconds, per_second), column.scale);
    return split_time<kDense>(seconds, microsecond, ticks < 0);
  }
  const std::size_t extra = fraction_bytes(column.scale);
  const std::int64_t bits = stored - (std::int64_t{0x80'0000} << 8 * extra);
  const std::uint64_t fraction = magnitude(bits) & ((std::uint64_t{1} << 8 * extra) - 1);
  return split_time<kBitFields>(magnitude(bits) >> 8 * extra, to_microseconds(fraction, 2 * extra), bits < 0);
}

Temporal read_date_time(const ColumnPlan& column, const std::uint8_t* data) {
  const std::size_t even_scale = 2 * fraction_bytes(column.scale);
  switch (column.encoding) {
    case Encoding::kDateTime:
      return split_date_time<kBitFields>(read_big_endian(data, 5) ^ 0x80'0000'0000,
                                         read_fraction(data + 5, even_scale));
    case Encoding::kTimestamp:
      return from_epoch(read_big_endian(data, 4), read_fraction(data + 4, even_scale));
    case Encoding::kOldDateTime:
      return split_date_time<kDecimalDigits>(read_unsigned(data, 8), 0);
    case Encoding::kOldTimestamp:
      return from_epoch(read_unsigned(data, 4), 0);
    case Encoding::kMariadbTimestamp:
      return from_epoch(read_big_endian(data, 4), read_fraction(data + 4, column.scale));
    default: {
      std::uint64_t number = read_big_endian(data, column.width);
      const std::uint32_t fraction = take(number, kPowersOfTen[column.scale]);
      return split_date_time<kDense>(number, to_microseconds(fraction, column.scale));
    }
  }
}

Temporal unpack_time(std::int64_t packed) {
  return split_time<kBitFields>(magnitude(packed) >> 24, narrow(magnitude(packed) & 0xff'ffff), packed < 0);
}

Temporal unpack_date_time(std::int64_t packed) {
  const auto bits = static_cast<std::uint64_t>(packed);
  return split_date_time<kBitFields>(bits >> 24, narrow(bits & 0xff'ffff));
}

char* write_date(const Temporal& value, char* out) {
  out = write_digits<4>(value.year, out);
  *out++ = '-';
  out = write_digits<2>(value.month, out);
  *out++ = '-';
  return write_digits<2>(value.day, out);
}

char* write_time(const Temporal& value, std::size_t scale, char* out) {
  if (value.negative) *out++ = '-';
  out = value.hour < 100 ? write_digits<2>(value.hour, out) : write_digits<3>(value.hour, out);
  *out++ = ':';
  out = write_digits<2>(value.minute, out);
  *out++ = ':';
  out = write_digits<2>(value.second, out);
  if (scale == 0) return out;
  *out++ = '.';
  write_digits<4>(value.microsecond % 10'000, write_digits<2>(value.microsecond / 10'000, out));
  return out + scale;
}

char* write_date_time(const Temporal& value, std::size_t scale, char* out) {
  out = write_date(value, out);
  *out++ = ' ';
  return write_time(value, scale, out);
}

}  // namespace rowcast
