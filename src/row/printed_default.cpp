#include "printed_default.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// The server matches by the column's collation, under which two labels may differ only in case.
std::uint64_t label_index(const Column& column, std::string_view text) {
  const std::vector<std::string>& labels = column.labels;
  const std::string_view unpadded = text.substr(0, text.find_last_not_of(' ') + 1);
  auto found = std::ranges::find(labels, text);
  if (found == labels.end()) found = std::ranges::find(labels, unpadded);
  if (found == labels.end()) found = std::ranges::find(labels, fold_case(unpadded), fold_case);
  if (found == labels.end()) throw DecodeError("it is no label");
  return static_cast<std::uint64_t>(found - labels.begin());
}

std::string label_number(const Column& column, std::string_view text) {
  if (column.type == ColumnType::kEnum) return std::to_string(label_index(column, text) + 1);
  if (text.find_first_not_of(' ') == std::string_view::npos) return "0";
  std::uint64_t members = 0;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    members |= std::uint64_t{1} << label_index(column, text.substr(start, end - start));
  }
  return std::to_string(members);
}

constexpr std::string_view kDecimalDigitSigns = "0123456789";

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDecimalDigitSigns) == std::string_view::npos;
}

// `year` has two digits.
std::string with_century(std::string_view year) {
  return fmt::format("{}{}", year < "70" ? "20" : "19", year);
}

// Removes the fraction of a second from `text`, and returns it with its point. Digits past the scale stay
// where they matter, because MySQL rounds them and MariaDB cuts them off.
std::string take_fraction(std::string& text, std::size_t scale) {
  const std::size_t point = text.rfind('.');
  if (point == std::string::npos) return "";
  const std::string_view whole = std::string_view(text).substr(0, point);
  // An example is 2020.01.02.
  if (whole.find(':') == std::string_view::npos && !is_all_digits(whole)) return "";
  std::string fraction = text.substr(point);
  text.resize(point);
  // A 4 can still round up, by way of six digits.
  if (fraction.size() > scale + 1 && fraction[scale + 1] < '4') fraction.resize(scale + 1);
  return fraction;
}

// The year, month, day and so on: between any signs, or else by their places.
std::vector<std::string> moment_parts(std::string_view text) {
  std::vector<std::string> parts;
  if (is_all_digits(text)) {
    const bool has_century = text.size() == 8 || text.size() == 14;
    if (!has_century && text.size() != 6 && text.size() != 12) return {};
    for (std::size_t at = 0; at < text.size(); at += parts.back().size())
      parts.emplace_back(text.substr(at, at == 0 && has_century ? 4 : 2));
    return parts;
  }
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find_first_not_of(kDecimalDigitSigns, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
  }
  return parts;
}

std::string printed_moment(const Column& column, std::string text) {
  constexpr std::size_t kParts = 6;
  const std::string fraction = take_fraction(text, column.scale.value_or(0));
  const bool is_zero = text.find_first_not_of("0-: ") == std::string::npos;
  std::vector<std::string> parts = is_zero ? moment_parts("00000000") : moment_parts(text);
  if (parts.size() < 3 || parts.size() > kParts || (!fraction.empty() && parts.size() < kParts && !is_zero))
    throw DecodeError("it is no date in a known form");
  if (parts[0].size() == 2) parts[0] = with_century(parts[0]);
  std::string date = fmt::format("{}-{}-{}", parts[0], parts[1], parts[2]);
  if (column.type == ColumnType::kDate && fraction.size() <= 1) return date;
  parts.resize(kParts, "0");
  return fmt::format("{} {}:{}:{}{}", date, parts[3], parts[4], parts[5], fraction);
}

// Bare digits end with the seconds, while a pair around a colon is hours and minutes.
std::string printed_time(const Column& column, std::string text) {
  const bool negative = text.starts_with('-');
  if (negative) text.erase(0, 1);
  const std::string fraction = take_fraction(text, column.scale.value_or(0));
  if (const auto number = parse_integer<std::uint32_t>(text)) {
    text = fmt::format("{}:{}:{}", *number / 10'000, *number / 100 % 100, *number % 100);
  } else if (std::ranges::count(text, ':') == 1 && fraction.empty()) {
    text += ":0";
  }
  return (negative ? "-" : "") + text + fraction;
}

std::string printed_year(const std::string& digits) {
  const auto year = parse_integer<unsigned>(digits);
  return year && *year > 0 && *year < 100 ? with_century(fmt::format("{:02}", *year)) : digits;
}

std::string rounded(const Column& column, const std::string& text) {
  const std::size_t scale = column.scale.value_or(0);
  const std::size_t point = text.find('.');
  const bool needs_rounding = point != std::string::npos && text.size() - point - 1 > scale;
  const bool is_plain = !needs_rounding && point != 0 && text.find_first_of("eE") == std::string::npos;
  if (is_plain) return text;
  // The factor makes a tie round away from zero. fmt 9 ignores the precision of a small long double.
  std::array<char, 128> digits{};
  const auto [end, error] =
      std::to_chars(digits.begin(), digits.end(), std::strtold(text.c_str(), nullptr) * (1 + 1e-18L),
                    std::chars_format::fixed, static_cast<int>(scale));
  if (error != std::errc()) throw DecodeError("it has too many digits");
  return {digits.begin(), end};
}

// A zero has no sign.
std::string printed_number(const Column& column, const std::string& text) {
  const std::string number = rounded(column, text);
  return number.find_first_not_of("-0.") == std::string::npos ? "0" : number;
}

}  // namespace

std::string printed_default(const Column& column) {
  using enum ColumnType;
  const std::string trimmed(trim(column.default_text));
  if (column.type == kEnum || column.type == kSet) return label_number(column, column.default_text);
  if (column.type == kTime) return printed_time(column, trimmed.empty() ? "0" : trimmed);
  if (column.type == kYear) return printed_year(printed_number(column, trimmed));
  if (is_date_or_time(column.type)) return printed_moment(column, trimmed);
  return is_exact_number(column.type) ? printed_number(column, trimmed) : column.default_text;
}

}  // namespace rowcast
