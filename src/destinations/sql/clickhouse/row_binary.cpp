#include "row_binary.h"

#include <charconv>
#include <chrono>

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

template <typename Number>
void append_low_bytes(Number number, std::size_t bytes, Buffer& out) {
  out.append(std::string_view(reinterpret_cast<const char*>(&number), bytes));
}

template <typename Real>
bool append_real(std::string_view text, Buffer& out) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  append_low_bytes(static_cast<Real>(number), sizeof(Real), out);
  return failure == std::errc() && end == text.end();
}

void append_sized(std::string_view text, Buffer& out) {
  std::size_t size = text.size();
  for (; size >= 0x80; size >>= 7) out.append(static_cast<char>(size | 0x80));
  out.append(static_cast<char>(size));
  out.append(text);
}

}  // namespace

std::optional<RowBinaryColumn> RowBinaryColumn::of(const Column& target) {
  using enum Form;
  constexpr std::tuple<std::string_view, Form, std::size_t> kTypes[] = {
      {"Int8", kInteger, 1},  {"Int16", kInteger, 2},   {"Int32", kInteger, 4},
      {"Int64", kInteger, 8}, {"Float32", kFloat32, 4}, {"Float64", kFloat64, 8},
      {"String", kString, 0}, {"Date", kDate, 2},       {"DateTime('UTC')", kDateTime, 4}};
  if (target.type == ColumnType::kDecimal && target.length && *target.length <= 38)
    return RowBinaryColumn(target, kInteger, *target.length <= 9 ? 4 : *target.length <= 18 ? 8 : 16);
  std::string_view type = target.target_type;
  if (type.starts_with("UInt")) type.remove_prefix(1);
  for (const auto& [name, form, bytes] : kTypes) {
    if (name == type) return RowBinaryColumn(target, form, bytes);
  }
  return std::nullopt;
}

bool RowBinaryColumn::append(const Value& value, Buffer& out) const {
  const bool is_null = value.kind == Value::Kind::kNull;
  if (is_nullable_) out.append(static_cast<char>(is_null));
  if (is_null) return is_nullable_;
  switch (form_) {
    case Form::kInteger:
      return value.kind == Value::Kind::kNumber && append_integer(value.text, out);
    case Form::kFloat32:
      return append_real<float>(value.text, out);
    case Form::kFloat64:
      return append_real<double>(value.text, out);
    case Form::kString:
      append_sized(value.text, out);
      return true;
    default:
      return append_time(value.text, out);
  }
}

// The table's guard has widened the column for any value that does not fit.
bool RowBinaryColumn::append_integer(std::string_view text, Buffer& out) const {
  const bool is_negative = text.starts_with('-');
  const std::size_t point = text.find('.');
  const std::size_t fraction = point == std::string_view::npos ? 0 : text.size() - point - 1;
  __uint128_t number = 0;
  for (std::size_t at = is_negative ? 1 : 0; at < text.size(); ++at) {
    if (at == point) continue;
    if (text[at] < '0' || text[at] > '9') return false;
    number = 10 * number + (text[at] - '0');
  }
  for (std::size_t digits = fraction; digits < scale_; ++digits) number *= 10;
  append_low_bytes(is_negative ? -number : number, bytes_, out);
  return fraction <= scale_ && !text.empty();
}

bool RowBinaryColumn::append_time(std::string_view text, Buffer& out) const {
  using namespace std::chrono;
  const std::string_view layout = form_ == Form::kDate ? "YYYY-MM-DD" : "YYYY-MM-DD hh:mm:ss";
  if (text.size() != layout.size()) return false;
  const auto part = [&](std::string_view letters) {
    return parse_integer<int>(text.substr(layout.find(letters), letters.size())).value_or(0);
  };
  const year_month_day date = year(part("YYYY")) / part("MM") / part("DD");
  std::int64_t count = sys_days(date).time_since_epoch().count();
  if (form_ == Form::kDateTime) count = ((count * 24 + part("hh")) * 60 + part("mm")) * 60 + part("ss");
  append_low_bytes(count, bytes_, out);
  return date.ok() && count >= 0 && count >> (8 * bytes_) == 0;
}

}  // namespace rowcast::sql
