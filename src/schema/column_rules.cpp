#include "column_rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "declared_default.h"
#include "recode.h"
#include "rowcast/base/error.h"

namespace rowcast {
namespace {

using enum ColumnType;

constexpr std::uint32_t kWidestChar = 4;

// The rules below work on the text twin of a type, and this turns it back.
void settle_binary(Column& column) {
  if (!is_collated(column)) column.collation.clear();
  if (column.charset == nullptr || !column.charset->is_binary() || has_labels(column.type)) return;
  column.type = column.type == kJson ? kLongBlob : binary_twin(column.type);
}

bool has_charset(const Column& column, const ServerVersion& server) {
  return is_string(column.type) || (column.type == kJson && server.mariadb);
}

ColumnType text_type_holding(std::uint64_t bytes) {
  for (const ColumnType type : {kTinyText, kText, kMediumText}) {
    if (bytes <= large_object_capacity(type)) return type;
  }
  return kLongText;
}

[[noreturn]] void fail_without_charset(const Column& column) {
  throw Error("the type of column {} depends on a character set that is not known",
              quote_identifier(column.name));
}

void size_text(Column& column, std::uint64_t characters) {
  const std::uint32_t width = column.charset == nullptr ? kWidestChar : column.charset->max_char_bytes();
  column.type = text_type_holding(characters * width);
  column.length.reset();
  if (column.charset == nullptr && column.type != text_type_holding(characters)) fail_without_charset(column);
}

std::uint64_t longest_labelled_value(const Column& column) {
  std::uint64_t longest = 0;
  std::uint64_t all = 0;
  for (const std::string& label : column.labels) {
    const std::uint64_t size = std::ranges::count_if(label, [](char byte) { return (byte & 0xC0) != 0x80; });
    longest = std::max(longest, size);
    all += size;
  }
  return column.type == kEnum || column.labels.empty() ? longest : all + column.labels.size() - 1;
}

// For a type with no length, any small number serves.
std::uint64_t capacity_in_characters(const Column& column) {
  if (column.type == kJson || is_spatial(column.type)) return large_object_capacity(kLongBlob);
  if (has_labels(column.type)) return longest_labelled_value(column);
  if (column.type == kVector) return column.length.value_or(0) * sizeof(float);
  if (column.type == kDecimal) {
    return column.length.value_or(0) + (column.scale.value_or(0) != 0 ? 1 : 0) + (column.is_unsigned ? 0 : 1);
  }
  if (!is_large_object(column.type)) return column.length.value_or(0);
  if (column.charset == nullptr) fail_without_charset(column);
  return large_object_capacity(column.type) / column.charset->max_char_bytes();
}

bool is_mysql_8(const ServerVersion& server) { return !server.mariadb && server.number >= 80000; }

// TEXT(n), and a VARCHAR that is too long, become the smallest TEXT that holds them.
void settle_length(Column& column, const ServerVersion& server) {
  if (!column.length) return;
  const std::uint64_t length = *column.length;
  const ColumnType type = text_twin(column.type);
  if (type == kText) {
    if (length != 0 || is_mysql_8(server)) size_text(column, length);
    column.length.reset();
  } else if (type == kVarChar) {
    const std::uint64_t limit = server.mariadb ? 65532 : 65535;
    const std::uint64_t width = column.charset == nullptr ? 1 : column.charset->max_char_bytes();
    if (length * width > limit) size_text(column, length);
  }
}

bool is_converted(const Column& column, const ColumnSetting& setting) {
  return setting.converts && has_charset(column, setting.context.server) &&
         (column.charset == nullptr || !column.charset->is_binary());
}

std::string label_of(const Literal& literal, const Charset* charset) {
  std::string label = stored_text(literal, charset);
  if (charset == nullptr || !charset->is_binary()) label.erase(label.find_last_not_of(' ') + 1);
  return label;
}

// To MariaDB "utf8" is utf8mb4 unless old_mode has UTF8_IS_UTF8MB3, which the binlog does not tell.
void require_one_reading(const Literal& literal, const Column& column, const ServerVersion& server) {
  constexpr std::uint32_t kFirstWithOldMode = 100601;
  if (!server.mariadb || server.number < kFirstWithOldMode || !is_string(column.type)) return;
  const auto widened = [](const Charset* charset) {
    return charset != nullptr && charset->name() == "utf8" ? &Charset::utf8mb4() : charset;
  };
  if (widened(column.charset) == column.charset && widened(literal.charset) == literal.charset) return;
  if (stored_text(literal, column.charset) !=
      stored_text({literal.bytes, widened(literal.charset)}, widened(column.charset))) {
    throw Error("a label or the default of column {} depends on whether utf8 meant utf8mb3 or utf8mb4",
                quote_identifier(column.name));
  }
}

}  // namespace

bool has_implicit_timestamp_rules(const StatementContext& context) {
  const std::uint32_t first_without = context.server.mariadb ? 101000 : 80000;
  return !context.explicit_defaults_for_timestamp.value_or(context.server.number >= first_without);
}

void give_zero_default(Column& column) {
  column.default_kind = DefaultKind::kLiteral;
  column.default_text = "0000-00-00 00:00:00";
}

void forbid_null(Column& column, const StatementContext& context) {
  const bool was_nullable = std::exchange(column.nullable, false);
  if (column.default_kind == DefaultKind::kNull) column.default_kind = DefaultKind::kNone;
  if (!was_nullable || !context.server.mariadb || column.default_kind != DefaultKind::kNone ||
      column.generated)
    return;
  if (column.on_update || (column.type == kTimestamp && has_implicit_timestamp_rules(context)))
    give_zero_default(column);
}

Column resolve_column(const ColumnSpec& spec, const Column* old, const ColumnSetting& setting) {
  const ServerVersion& server = setting.context.server;
  Column column = spec.column;
  if (is_converted(column, setting)) {
    column.charset = setting.converted.charset;
    column.collation = spec.collation.ending.empty()
                           ? setting.converted.collation
                           : collation_for(column.charset, spec.collation, setting.context);
  } else if (has_charset(column, server)) {
    const bool inherits = column.charset == nullptr;
    if (inherits) column.charset = setting.table.charset;
    column.collation = inherits && !spec.collation.given()
                           ? setting.table.collation
                           : collation_for(column.charset, spec.collation, setting.context);
  }
  settle_length(column, server);
  // MySQL 8 sizes it by the old column, unless a length or the largest size was asked for.
  const bool flexible =
      is_large_object(column.type) && text_twin(column.type) != kLongText && !spec.column.length;
  if (setting.converts && is_mysql_8(server) && flexible && old != nullptr) {
    size_text(column, capacity_in_characters(*old));
  }
  settle_binary(column);

  for (const Literal& label : spec.labels) {
    require_one_reading(label, column, server);
    column.labels.push_back(label_of(label, column.charset));
  }
  if (!column.unconfirmed_labels.empty()) column.unconfirmed_labels = column.doubtful_labels();
  if (spec.default_literal) require_one_reading(*spec.default_literal, column, server);
  set_default(column, spec, server);
  const bool implicitly_not_null = column.type == kTimestamp && !spec.explicit_null &&
                                   !(column.generated && server.mariadb) &&
                                   has_implicit_timestamp_rules(setting.context);
  if (implicitly_not_null || column.period_role != PeriodRole::kNone) column.nullable = false;
  if (!column.nullable && column.default_kind == DefaultKind::kNull) column.default_kind = DefaultKind::kNone;
  if (server.mariadb && column.on_update && !column.nullable && column.default_kind == DefaultKind::kNone) {
    give_zero_default(column);
  }
  return column;
}

void convert_column(Column& column, const ColumnSetting& setting) {
  if (!is_converted(column, setting)) return;
  const Column old = column;
  column.charset = setting.converted.charset;
  column.collation = setting.converted.collation;
  if (is_large_object(column.type)) size_text(column, capacity_in_characters(old));
  settle_length(column, setting.context.server);
  settle_binary(column);
  if (is_binary_string(column.type) && column.default_kind == DefaultKind::kLiteral &&
      old.charset != nullptr) {
    column.default_text = old.charset->from_utf8(column.default_text);
  }
  // The servers keep a label's bytes, and from now on read them in the new charset.
  for (std::string& label : column.labels) {
    if (old.charset == nullptr || column.charset == nullptr) fail_without_charset(column);
    label = column.charset->to_utf8(old.charset->from_utf8(label));
  }
}

}  // namespace rowcast
