#include "scalars.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "../json_output.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/value_text.h"

namespace rowcast::debezium {

void append_unscaled(std::string_view digits, Buffer& out) {
  constexpr std::size_t kMostBytes = 32;  // 65 digits and a sign take 28.
  std::array<std::uint8_t, kMostBytes> bytes{};
  const std::size_t first = kMostBytes - (digits.size() * 27 / 64 + 2);
  const auto multiply_and_add = [&](std::uint64_t factor, std::uint64_t carry) {
    for (std::size_t at = kMostBytes; at-- > first; carry >>= 8)
      bytes[at] = static_cast<std::uint8_t>(carry += bytes[at] * factor);
  };
  std::uint64_t factor = 1;
  std::uint64_t group = 0;
  for (const char c : digits) {
    if (c < '0') continue;
    group = 10 * group + static_cast<std::uint64_t>(c - '0');
    if ((factor *= 10) == kPowersOfTen[15])
      multiply_and_add(std::exchange(factor, 1), std::exchange(group, 0));
  }
  multiply_and_add(factor, group);
  if (digits.starts_with('-')) {
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(~byte);
    multiply_and_add(1, 1);
  }
  std::size_t start = first;
  while (start + 1 < kMostBytes && bytes[start] == (bytes[start + 1] < 0x80 ? 0 : 0xFF)) ++start;
  append_binary(Bytes(bytes).subspan(start), DebeziumConfig::Binaries::kBytes, out);
}

void append_big_decimal(std::string_view digits, Buffer& out) {
  const std::size_t point = digits.find('.');
  const std::size_t first = std::min(digits.find_first_of("123456789"), digits.size() - 1);
  if (point == std::string_view::npos || first <= point + 6) return out.append(digits);
  const std::string_view rest = digits.substr(first + 1);
  if (digits.starts_with('-')) out.append('-');
  out.append(digits[first]);
  if (!rest.empty()) out.append('.');
  out.append(rest);
  out.append("E-");
  append_number(first - point, out);
}

void append_binary(Bytes bytes, DebeziumConfig::Binaries mode, Buffer& out) {
  out.append('"');
  const std::size_t start = out.size();
  if (mode == DebeziumConfig::Binaries::kHex) {
    append_hex(bytes, out);
  } else {
    append_base64(bytes, out);
  }
  if (mode == DebeziumConfig::Binaries::kUrlSafe) {
    std::replace(out.data() + start, out.data() + out.size(), '+', '-');
    std::replace(out.data() + start, out.data() + out.size(), '/', '_');
  }
  out.append('"');
}

std::optional<std::int64_t> epoch_days(const Temporal& date) {
  const std::chrono::year_month_day day{std::chrono::year(static_cast<int>(date.year)),
                                        std::chrono::month(date.month), std::chrono::day(date.day)};
  if (date.year == 0 || !day.ok()) return std::nullopt;
  return std::chrono::sys_days(day).time_since_epoch().count();
}

std::int64_t clock_microseconds(const Temporal& time) {
  const std::int64_t microseconds =
      ((std::int64_t{time.hour} * 60 + time.minute) * 60 + time.second) * 1'000'000 + time.microsecond;
  return time.negative ? -microseconds : microseconds;
}

void append_iso(const Temporal& value, IsoForm form, Buffer& out) {
  const auto [has_date, has_time, digits, keeps_zeros] = form;
  char* at = write_text("\"", out.room(kMaxShortText));
  if (has_date) at = write_date(value, at);
  if (has_date && has_time) *at++ = 'T';
  if (has_time) at = write_time(value, digits, at);
  if (has_time && digits > 0 && !keeps_zeros) {
    while (at[-1] == '0') --at;
    if (at[-1] == '.') --at;
  }
  out.end_at(write_text("Z\"", at));
}

void append_spaced_json(std::string_view compact, Buffer& out) {
  bool in_string = false;
  bool escaped = false;
  for (const char c : compact) {
    out.append(c);
    if (!in_string && (c == ',' || c == ':')) out.append(' ');
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
}

}  // namespace rowcast::debezium
