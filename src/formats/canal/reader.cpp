#include <fmt/format.h>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/base/utf16.h"
#include "rowcast/formats/readers.h"

namespace rowcast::readers {
namespace {

// ENUM and SET are numbers, and bytes are characters.
std::string print_canal(const UntypedColumn& from, const UntypedValue& datum, const Column& column) {
  const ColumnType type = from.declared ? from.declared->type : column.type;
  if (is_binary_type(type)) {
    const std::u16string units = to_utf16(datum.text);
    return {units.begin(), units.end()};
  }
  const auto number = from.declared && !from.declared->labels.empty()
                          ? parse_integer<std::uint64_t>(datum.text)
                          : std::nullopt;
  if (!number) return datum.text;
  std::vector<std::string_view> labels;
  for (std::size_t i = 0; i < from.declared->labels.size(); ++i) {
    if (type == ColumnType::kEnum ? *number == i + 1 : i < 64 && (*number >> i & 1) != 0)
      labels.emplace_back(from.declared->labels[i]);
  }
  return fmt::format("{}", fmt::join(labels, ","));
}

}  // namespace

void read_canal(const JsonObject& value, const TakeUntyped& take) {
  UntypedChange untyped{.print = print_canal};
  untyped.key = value.texts("pkNames");
  untyped.head.table = {value.text("database"), value.text("table")};
  untyped.head.time_us = microseconds_of(parse_integer<std::int64_t>(value.raw("es")).value_or(0), 1000);
  const std::string type = value.text("type");
  if (value.raw("isDdl") == "true" || type == "TRUNCATE") {
    untyped.head.kind = type == "TRUNCATE" ? ParsedChange::Kind::kTruncate : ParsedChange::Kind::kStatement;
    untyped.head.text = value.text("sql");
    return take(untyped);
  }
  if (type != "INSERT" && type != "INIT" && type != "UPDATE" && type != "DELETE")
    throw DecodeError("it has the unknown type \"{:.100}\"", type);
  untyped.head.kind = ParsedChange::Kind::kRow;
  untyped.head.row.kind = type == "UPDATE"   ? RowKind::kUpdate
                          : type == "DELETE" ? RowKind::kDelete
                                             : RowKind::kInsert;
  const JsonObject types(value.raw("mysqlType").empty() ? "{}" : value.raw("mysqlType"));
  const std::vector<std::string_view> olds = value.items("old");
  std::vector<std::string_view> rows = value.items("data");
  if (rows.empty() && type == "DELETE") rows = olds;  // Huawei DRS puts deleted rows there.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    untyped.columns.clear();
    untyped.take_image(rows[i], type == "DELETE" ? &UntypedColumn::before : &UntypedColumn::after);
    for (UntypedColumn& column : untyped.columns) {
      if (type == "UPDATE") column.before = column.after;
    }
    if (type == "UPDATE" && i < olds.size()) untyped.take_image(olds[i], &UntypedColumn::before);
    const std::size_t given = untyped.columns.size();
    std::size_t index = 0;
    for (const auto& [name, declared] : types.members())
      untyped.column(unquoted(name), index++).declared = column_of_type(UntypedValue::of_json(declared).text);
    untyped.columns.resize(given);
    // Canal's own id is that of a batch, and some producers leave it 0.
    if (value.raw("id") != "0") {
      untyped.origin = {{value.raw("id"), value.raw("es")}, i};
    } else if (!value.text("gtid").empty()) {
      untyped.origin = {{value.raw("gtid"), value.raw("es")}, i};
    }
    take(untyped);
  }
}

}  // namespace rowcast::readers
