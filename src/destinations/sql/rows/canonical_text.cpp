#include "rowcast/destinations/sql/canonical_text.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "conversion.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// jsonb spells a whole double out: its shortest digits, and then zeros.
void make_whole_number(nlohmann::json& value) {
  const double real = value.get<double>();
  if (real != std::trunc(real) || std::abs(real) >= 0x1p64) return;
  std::string digits = fmt::format("{}", real + 0.0);
  if (const std::size_t mark = digits.find('e'); mark != std::string::npos) {
    const std::size_t size =
        (real < 0 ? 2 : 1) + parse_integer<std::size_t>(digits.substr(mark + 2)).value_or(0);
    digits.erase(mark);
    std::erase(digits, '.');
    digits.resize(size, '0');
  }
  value = nlohmann::json::parse(digits);
}

std::string canonical_vector(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::string(text);
  std::vector<float> entries;
  for (const std::string_view entry : split_list(text.substr(1, text.size() - 2), ',')) {
    const float real = std::strtof(std::string(entry).c_str(), nullptr);
    entries.push_back(std::isnan(real) ? std::abs(real) : real + 0.0F);
  }
  return fmt::format("[{}]", fmt::join(entries, ","));
}

// Servers put a blank after each comma and colon, or none.
bool differs_only_in_blanks(std::string_view compact, std::string_view json) {
  std::size_t at = 0;
  bool is_in_string = false;
  bool is_escaped = false;
  for (const char c : json) {
    if (c == ' ' && !is_in_string && at > 0 && (compact[at - 1] == ',' || compact[at - 1] == ':')) continue;
    if (at == compact.size() || compact[at++] != c) return false;
    is_in_string ^= c == '"' && !is_escaped;
    is_escaped = c == '\\' && !is_escaped;
  }
  return at == compact.size();
}

}  // namespace

Value::Kind stored_kind(const Column& source, const Column& target) {
  using enum Value::Kind;
  if (keeps_addresses(source, target)) return kAddress;
  if (!is_binary_type(target.type) && (source.type == ColumnType::kVector || target.alias == kVectorAlias))
    return kVector;
  if (is_real(target.type)) return kReal;
  if (is_text(source.type) || has_labels(source.type)) {
    if (target.type == ColumnType::kVarBinary) return kBytes;
    return is_numeric(target.type) || is_date_or_time(target.type) || target.type == ColumnType::kJson
               ? stored_kind(target, target)
               : kText;
  }
  if (source.type == ColumnType::kFloat || source.type == ColumnType::kDouble) return kReal;
  if (is_numeric(source.type)) return kNumber;
  if (is_date_or_time(source.type)) return kTemporal;
  if (source.type == ColumnType::kJson) return kJson;
  return is_binary_type(source.type) && (is_text_or_bytes(source.type) || is_binary_type(target.type))
             ? kBytes
             : kText;
}

std::string canonical_text(Value::Kind kind, std::string_view text) {
  using enum Value::Kind;
  if (kind == kReal) return fmt::format("{}", std::strtod(std::string(text).c_str(), nullptr) + 0.0);
  if (kind == kVector) return canonical_vector(text);
  // Servers differ in which zeros of an IPv6 address they leave out.
  if (kind == kAddress && mentions_any(text, {":"})) {
    if (const std::string bytes = address_bytes(text); !bytes.empty()) return ip_address_text(bytes);
  }
  if (kind == kJson) {
    constexpr int kDeepest = 200;
    const auto whole_numbers = [](int depth, nlohmann::json::parse_event_t, nlohmann::json& value) {
      if (value.is_number_float()) make_whole_number(value);
      return depth <= kDeepest;
    };
    // MySQL 5.7 prints this one control character bare.
    std::string escaped;
    for (const char c : text) c == '\x1f' ? escaped += "\\u001f" : escaped += c;
    const auto parsed = nlohmann::json::parse(escaped, whole_numbers, false);
    return parsed.is_discarded() ? std::string(text) : parsed.dump();
  }
  if (kind != kNumber && kind != kTemporal) return std::string(text);
  if (text.ends_with("+00")) text.remove_suffix(3);
  while (text.find('.') != std::string_view::npos && (text.ends_with('0') || text.ends_with('.')))
    text.remove_suffix(1);
  // A merged table may hold one shard's days in a column for another's times.
  if (constexpr std::string_view kMidnight = " 00:00:00"; text.ends_with(kMidnight))
    text.remove_suffix(kMidnight.size());
  while (kind == kNumber && text.size() > 1 && text[0] == '0' && text[1] != '.') text.remove_prefix(1);
  return kind == kNumber && text == "-0" ? "0" : std::string(text);
}

bool is_same_value(Value::Kind kind, std::string_view source, std::string_view stored) {
  return source == stored || (kind == Value::Kind::kJson && differs_only_in_blanks(source, stored)) ||
         canonical_text(kind, source) == canonical_text(kind, stored);
}

std::string comparable_text(const Column& target, std::string_view text) {
  if (target.type != ColumnType::kDecimal || target.length)
    return canonical_text(stored_kind(target, target), text);
  // A decimal of any length is given with an exponent, and read back without.
  const std::size_t e = std::min(text.find_first_of("eE"), text.size());
  std::string digits(text.substr(0, e));
  long exponent = std::strtol(std::string(text.substr(std::min(e + 1, text.size()))).c_str(), nullptr, 10);
  if (const std::size_t point = digits.find('.'); point != std::string::npos)
    exponent -= static_cast<long>(digits.erase(point, 1).size() - point);
  for (; digits.ends_with('0'); ++exponent) digits.pop_back();
  digits.erase(0, digits.find_first_not_of("-0"));
  return digits.empty() ? "0" : fmt::format("{}{}e{}", text.starts_with('-') ? "-" : "", digits, exponent);
}

}  // namespace rowcast::sql
