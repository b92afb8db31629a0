#include "column_fit.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

namespace rowcast {
namespace {

using Mismatch = std::optional<std::string>;

// MariaDB stores several types as strings.
bool has_type(const MapColumn& logged, ColumnType type, ServerVersion server) {
  if (is_spatial(type)) return logged.type == FieldType::kGeometry;
  if (type == declared_type(logged, false) || type == declared_type(logged, true)) return true;
  if (!server.mariadb) return false;
  switch (type) {
    case ColumnType::kJson:
      return is_string(logged.type);
    case ColumnType::kVector:
      return logged.type == FieldType::kVarChar;
    case ColumnType::kUuid:
    case ColumnType::kInet6:
      return logged.type == FieldType::kString && logged.length == 16;
    case ColumnType::kInet4:
      return logged.type == FieldType::kString && logged.length == 4;
    default:
      return false;
  }
}

Mismatch compare(const char* what, std::size_t logged, std::optional<std::size_t> declared) {
  if (!declared || logged == *declared) return std::nullopt;
  return fmt::format("has {} {} in the binlog, not {}", logged, what, *declared);
}

const Charset* declared_charset(const Column& column) {
  return is_text(column.type) || column.type == ColumnType::kJson ? column.charset : &Charset::binary();
}

Mismatch compare_string(const MapColumn& logged, const Column& column, ServerVersion server) {
  const Charset* const charset = charset_of(logged, column, server);
  if (charset == nullptr) return "has a character set that neither the binlog nor the definition gives";
  const Charset* const declared = declared_charset(column);
  if (declared != nullptr ? !declared->same_encoding(*charset) : charset->is_binary()) {
    return fmt::format("is in {} in the binlog, not {}", charset->name(),
                       declared != nullptr ? declared->name() : "text");
  }
  const bool sized =
      column.type == declared_type(logged, charset->is_binary()) && logged.type != FieldType::kBlob;
  if (!sized || !column.length) return std::nullopt;
  return compare("bytes", logged.length, std::size_t{*column.length} * charset->max_char_bytes());
}

Mismatch compare_labels(const MapColumn& logged, const Column& column, ServerVersion server) {
  if (!logged.labels.empty()) {
    return logged_labels(logged, server) == column.labels ? Mismatch() : "has other labels in the binlog";
  }
  const std::size_t count = column.labels.size();
  if (count == 0) return std::nullopt;
  return compare("bytes", logged.length, label_bytes(column.type, count));
}

Mismatch compare_sign(const MapColumn& logged, const Column& column) {
  if (!logged.is_unsigned || *logged.is_unsigned == column.lacks_sign()) return std::nullopt;
  return *logged.is_unsigned ? "is unsigned in the binlog" : "is signed in the binlog";
}

bool is_row_end(const Table& table, std::string_view name) {
  return std::ranges::any_of(table.columns, [&](const Column& column) {
    return column.period_role == PeriodRole::kRowEnd && column.name == name;
  });
}

}  // namespace

bool is_integer(FieldType type) {
  using enum FieldType;
  return type == kTiny || type == kShort || type == kInt24 || type == kLong || type == kLongLong;
}

bool is_string(FieldType type) {
  return type == FieldType::kString || type == FieldType::kVarChar || type == FieldType::kBlob;
}

bool is_old_temporal(FieldType type) {
  return type == FieldType::kOldTime || type == FieldType::kOldDateTime || type == FieldType::kOldTimestamp;
}

const Charset* logged_charset(const MapColumn& logged, ServerVersion server) {
  return logged.collation ? Charset::of_collation(*logged.collation, server.mariadb) : nullptr;
}

std::vector<std::string> logged_labels(const MapColumn& logged, ServerVersion server) {
  const Charset* charset = logged_charset(logged, server);
  if (charset == nullptr || charset->is_binary()) charset = &Charset::utf8mb4();
  std::vector<std::string> labels;
  labels.reserve(logged.labels.size());
  for (const std::string& label : logged.labels) labels.push_back(charset->to_utf8(label));
  return labels;
}

const Charset* charset_of(const MapColumn& logged, const Column& column, ServerVersion server) {
  if (const Charset* charset = logged_charset(logged, server)) return charset;
  if (const Charset* charset = declared_charset(column)) return charset;
  return column.type == ColumnType::kJson ? &Charset::utf8mb4() : nullptr;
}

ColumnType declared_type(const MapColumn& logged, bool binary) {
  using enum ColumnType;
  static constexpr std::pair<FieldType, ColumnType> kTypes[] = {
      {FieldType::kTiny, kTinyInt},
      {FieldType::kShort, kSmallInt},
      {FieldType::kInt24, kMediumInt},
      {FieldType::kLong, kInt},
      {FieldType::kLongLong, kBigInt},
      {FieldType::kDecimal, kDecimal},
      {FieldType::kFloat, kFloat},
      {FieldType::kDouble, kDouble},
      {FieldType::kBit, kBit},
      {FieldType::kYear, kYear},
      {FieldType::kDate, kDate},
      {FieldType::kTime, kTime},
      {FieldType::kOldTime, kTime},
      {FieldType::kDateTime, kDateTime},
      {FieldType::kOldDateTime, kDateTime},
      {FieldType::kTimestamp, kTimestamp},
      {FieldType::kOldTimestamp, kTimestamp},
      {FieldType::kEnum, kEnum},
      {FieldType::kSet, kSet},
      {FieldType::kJson, kJson},
      {FieldType::kVector, kVector},
  };
  constexpr ColumnType kByWkbCode[] = {kGeometry,   kPoint,           kLineString,   kPolygon,
                                       kMultiPoint, kMultiLineString, kMultiPolygon, kGeometryCollection};
  switch (logged.type) {
    case FieldType::kString:
      return binary ? kBinary : kChar;
    case FieldType::kVarChar:
      return binary ? kVarBinary : kVarChar;
    case FieldType::kBlob:
      return large_object_type(binary ? TypeFamily::kBytes : TypeFamily::kText, logged.prefix_bytes);
    case FieldType::kGeometry:
      return logged.geometry_type < std::size(kByWkbCode) ? kByWkbCode[logged.geometry_type] : kGeometry;
    default:
      return std::ranges::find(kTypes, logged.type, &std::pair<FieldType, ColumnType>::first)->second;
  }
}

Mismatch find_column_mismatch(const MapColumn& logged, const Column& column, ServerVersion server) {
  if (!has_type(logged, column.type, server)) {
    const Charset* const charset = logged_charset(logged, server);
    return fmt::format("is {} in the binlog, not {}",
                       type_name(declared_type(logged, charset != nullptr && charset->is_binary())),
                       type_name(column.type));
  }
  if (is_integer(logged.type)) return compare_sign(logged, column);
  if (is_string(logged.type)) return compare_string(logged, column, server);
  // Only MariaDB has fractions in the old encodings, and it does not log their size.
  if (is_old_temporal(logged.type) && server.mariadb) return std::nullopt;
  switch (column.type) {
    case ColumnType::kDecimal:
      if (Mismatch digits = compare("digits", logged.length, column.length)) return digits;
      return column.length ? compare("decimals", logged.scale, column.scale.value_or(0)) : std::nullopt;
    case ColumnType::kTime:
    case ColumnType::kDateTime:
    case ColumnType::kTimestamp:
      return compare("decimals", logged.scale, column.scale);
    case ColumnType::kBit:
      return compare("bits", logged.length, column.length);
    case ColumnType::kEnum:
    case ColumnType::kSet:
      return compare_labels(logged, column, server);
    case ColumnType::kVector:
      return logged.dimensions ? compare("entries", *logged.dimensions, column.length) : std::nullopt;
    default:
      return std::nullopt;
  }
}

bool is_named_as_hidden(const MapColumn& logged, ServerVersion server) {
  return server.mariadb && logged.type == FieldType::kLongLong && logged.name.starts_with("DB_ROW_HASH_");
}

bool fits_implicit_period(const TableMap& map, std::size_t start) {
  const auto fits = [&](const MapColumn& logged, std::string_view name) {
    const bool timestamp = logged.type == FieldType::kOldTimestamp ||
                           (logged.type == FieldType::kTimestamp && logged.scale == 6);
    return timestamp && (!map.has_names || logged.name == name);
  };
  return map.server.mariadb && start + 2 <= map.columns.size() && fits(map.columns[start], "row_start") &&
         fits(map.columns[start + 1], "row_end");
}

std::vector<std::string> logged_key(const TableMap& map, const Table& table) {
  std::vector<std::string> names;
  for (const std::size_t index : map.primary_key) {
    if (index < table.columns.size()) names.push_back(table.columns[index].name);
  }
  return names;
}

bool is_same_key(const Key& key, std::vector<std::string> names, const Table& table) {
  std::vector<std::string> declared = key.columns;
  const auto added_by_server = [&](const std::string& name) { return is_row_end(table, name); };
  std::erase_if(declared, added_by_server);
  std::erase_if(names, added_by_server);
  return declared == names;
}

}  // namespace rowcast
