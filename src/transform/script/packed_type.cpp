#include "packed_type.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/json_string.h"
#include "rowcast/row/packed_rows.h"
#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

constexpr std::uint32_t kMostDigits = 65;
constexpr std::uint8_t kLargestScale = 30;

std::size_t place_of_label(const Column& column, std::string_view label) {
  const auto found = std::ranges::find(column.labels, label);
  if (found == column.labels.end()) throw DecodeError("it is no label");
  return static_cast<std::size_t>(found - column.labels.begin());
}

// The value is a list, or text with commas between the labels.
std::uint64_t set_members_in(const Column& column, const ScriptValue& value) {
  std::uint64_t members = 0;
  const auto add = [&](std::string_view label) {
    members |= std::uint64_t{1} << place_of_label(column, label);
  };
  if (value.kind == ScriptValue::Kind::kJson) {
    for (const nlohmann::json& item : nlohmann::json::parse(value.text, nullptr, /*allow_exceptions=*/false))
      add(item.is_string() ? item.get<std::string>() : item.dump());
    return members;
  }
  for (std::string_view rest = value.text; !rest.empty();) {
    const std::string_view label = rest.substr(0, rest.find(','));
    add(label);
    rest.remove_prefix(std::min(label.size() + 1, rest.size()));
  }
  return members;
}

}  // namespace

PackedType::PackedType(Column column) {
  auto table = std::make_shared<Table>();
  table->columns.push_back(std::move(column));
  auto plan = std::make_shared<Plan>(*plan_for_packing(std::move(table), true));
  if (plan->columns[0].charset != nullptr) plan->columns[0].charset = &Charset::utf8mb4();
  plan_ = std::move(plan);
}

const PackedType& PackedType::of(const ScriptValue& value) {
  using enum ScriptValue::Kind;
  static const PackedType kAsBoolean({.type = ColumnType::kTinyInt, .length = 1, .boolean = true});
  static const PackedType kAsInteger({.type = ColumnType::kBigInt});
  static const PackedType kAsReal({.type = ColumnType::kDouble});
  static const PackedType kAsJson({.type = ColumnType::kJson});
  static const PackedType kAsText({.type = ColumnType::kLongText, .charset = &Charset::utf8mb4()});
  static const std::vector<PackedType> kAsDecimal = [] {
    std::vector<PackedType> types;
    for (std::uint8_t scale = 0; scale <= kLargestScale; ++scale)
      types.emplace_back(Column{.type = ColumnType::kDecimal, .length = kMostDigits, .scale = scale});
    return types;
  }();
  switch (value.kind) {
    case kBoolean:
      return kAsBoolean;
    case kInteger:
      return parse_integer<std::int64_t>(value.text) ? kAsInteger : kAsDecimal[0];
    case kDecimal:
      return kAsDecimal[std::min<std::size_t>(value.text.size() - value.text.find('.') - 1, kLargestScale)];
    case kReal:
      return kAsReal;
    case kJson:
      return kAsJson;
    default:
      return kAsText;
  }
}

bool PackedType::pack(const ScriptValue& value, Buffer& out) const {
  try {
    if (value.kind != ScriptValue::Kind::kNull) pack_or_throw(value, out);
    return true;
  } catch (const DecodeError&) {
    return false;
  }
}

void PackedType::pack_or_throw(const ScriptValue& value, Buffer& out) const {
  using enum ScriptValue::Kind;
  const auto pack_text = [&](std::string_view text) { pack_value(plan(), text, out); };
  switch (plan().encoding) {
    case Encoding::kText:
      return pack_text(value.text);
    case Encoding::kTextJson:
      return pack_text(value.kind == kText ? json_string(value.text, {}) : value.text);
    case Encoding::kEnum:
      return pack_text(std::to_string(value.text.empty() ? 0 : place_of_label(column(), value.text) + 1));
    case Encoding::kSet:
      return pack_text(std::to_string(set_members_in(column(), value)));
    case Encoding::kBytes:
    case Encoding::kPaddedBytes:
      if (value.kind == kText) return pack_text(decode_base64(value.text));
      [[fallthrough]];
    case Encoding::kGeometry:
    case Encoding::kVector:
      throw DecodeError("it has no such bytes");
    default:
      break;
  }
  if (value.kind == kBoolean) return pack_text(value.text == "true" ? "1" : "0");
  // Arithmetic leaves digits such as those of 1.1 * 3 = 3.3000000000000003.
  if (value.kind == kReal && plan().encoding == Encoding::kDecimal) {
    const std::string digits = fmt::format("{:.{}f}", std::strtod(value.text.c_str(), nullptr), plan().scale);
    return pack_text(digits.find_first_not_of("-0.") == std::string::npos ? "0" : digits);
  }
  pack_text(value.text);
}

ScriptValue script_value_of(const ColumnPlan& column, const Cell& cell) {
  using enum ScriptValue::Kind;
  if (cell.state != Cell::State::kValue) return {};
  const Encoding encoding = column.encoding;
  Buffer text;
  encoding == Encoding::kSet ? append_plain_value(column, cell, text) : append_value_text(column, cell, text);
  ScriptValue value{kText, std::string(text.text())};
  if (encoding <= Encoding::kDouble) value.kind = kReal;
  if (encoding <= Encoding::kDecimal)
    value.kind = value.text.find('.') == std::string::npos ? kInteger : kDecimal;
  if (encoding == Encoding::kBinaryJson || encoding == Encoding::kTextJson) value.kind = kJson;
  return value;
}

}  // namespace rowcast
