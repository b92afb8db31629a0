#include "json_doubles.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace rowcast::sql {
namespace {

// Digits in a string count too, which costs only time.
bool has_long_number(std::string_view text) {
  constexpr std::size_t kExactDigits = 15;
  std::size_t digits = 0;
  bool has_point = false;
  for (const char c : text) {
    if ((c == 'e' || c == 'E') && digits > 0) return true;
    has_point = c == '.' || (has_point && c >= '0' && c <= '9');
    digits = c == '.' ? digits : c >= '0' && c <= '9' ? digits + 1 : 0;
    if (has_point && digits > kExactDigits) return true;
  }
  return false;
}

std::string parsed_by_server(const nlohmann::json& value, const Dialect& mysql) {
  return fmt::format("CAST({} AS JSON)", mysql.literal({Value::Kind::kText, value.dump()}));
}

// Empty if the parser can be trusted with all of it. Replacing by path would be shorter, but MySQL 5.7 has no
// path to an empty key.
std::optional<std::string> expression_of(const nlohmann::json& value, const Dialect& mysql, int depth) {
  constexpr int kDeepestInMysql = 100;
  if (value.is_number_float() && has_long_number(value.dump()))
    return fmt::format("{:.16e}", value.get<double>());
  if (!value.is_structured()) return std::nullopt;
  if (depth > kDeepestInMysql) {
    throw Error(
        "A JSON value is nested deeper than the {} levels that MySQL takes. Leave its column out with "
        "exclude_columns.",
        kDeepestInMysql);
  }
  std::vector<std::optional<std::string>> parts;
  for (const nlohmann::json& each : value) parts.push_back(expression_of(each, mysql, depth + 1));
  if (std::ranges::none_of(parts, [](const auto& part) { return part.has_value(); })) return std::nullopt;

  std::string call = value.is_array() ? "JSON_ARRAY(" : "JSON_OBJECT(";
  auto part = parts.begin();
  for (const auto& item : value.items()) {
    if (value.is_object()) call += mysql.literal({Value::Kind::kText, item.key()}) + ',';
    const std::optional<std::string>& exact = *part++;
    call += exact ? *exact : parsed_by_server(item.value(), mysql);
    call += part == parts.end() ? ')' : ',';
  }
  return call;
}

}  // namespace

std::optional<std::string> with_exact_doubles(std::string_view document, const Dialect& mysql) {
  if (!has_long_number(document)) return std::nullopt;
  const auto value = nlohmann::json::parse(document, nullptr, false);
  if (value.is_discarded()) return std::nullopt;
  // A long decimal can have a short double, so the document's own text is not safe even then.
  const auto expression = expression_of(value, mysql, 1);
  return expression ? fmt::format("CAST({} AS JSON)", *expression) : parsed_by_server(value, mysql);
}

}  // namespace rowcast::sql
