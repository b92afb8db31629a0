#include "rowcast/transform/column_mask.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/text.h"
#include "rowcast/row/value_text.h"
#include "rowcast/transform/keyed_hash.h"

namespace rowcast {
namespace {

constexpr std::string_view kRedacted = "***";

}  // namespace

std::string ColumnMask::name() const {
  constexpr std::string_view kNames[] = {"drop", "null", "redact", "hash"};
  return kind == Kind::kTruncate ? fmt::format("truncate:{}", characters)
                                 : std::string(kNames[static_cast<std::size_t>(kind)]);
}

Column ColumnMask::applied_to(const Column& column) const {
  constexpr std::uint32_t kLongestVarChar = 255;
  Column masked{.name = column.name};
  if (!gives_text()) {
    masked = column;
    masked.nullable = true;
    masked.auto_increment = masked.on_update = masked.generated = false;
    masked.default_kind = DefaultKind::kNone;
    masked.default_text.clear();
    masked.comment.clear();
    return masked;
  }
  masked.type = kind == Kind::kHash ? ColumnType::kChar : ColumnType::kVarChar;
  masked.charset = kind == Kind::kHash ? Charset::named("ascii") : &Charset::utf8mb4();
  masked.length = kind == Kind::kHash     ? kKeyedHashDigits
                  : kind == Kind::kRedact ? static_cast<std::uint32_t>(kRedacted.size())
                                          : std::max(characters, 1U);
  if (masked.length > kLongestVarChar) {
    masked.type = ColumnType::kMediumText;
    masked.length.reset();
  }
  masked.nullable = column.nullable;
  // Rows that lack the column have some value, which only the source can tell.
  if (!column.nullable || column.generated || column.default_kind > DefaultKind::kNull)
    masked.default_kind = DefaultKind::kExpression;
  return masked;
}

void ColumnMask::append(const ColumnPlan& column, const Cell& cell, Buffer& out) const {
  if (kind == Kind::kRedact) return out.append(kRedacted);
  const std::size_t start = out.size();
  append_value_text(column, cell, out);
  if (kind == Kind::kTruncate)
    return out.truncate(start + first_characters(out.text().substr(start), characters).size());
  replace_with_keyed_hash(secret, start, out);
}

ColumnPlan ColumnMask::text_plan(const Column& masked) {
  return {.encoding = Encoding::kText,
          .prefix_bytes = sizeof(std::uint32_t),
          .width = UINT32_MAX,
          .charset = &Charset::utf8mb4(),
          .column = &masked};
}

}  // namespace rowcast
