#include <fmt/format.h>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/formats/readers.h"
#include "rowcast/row/byte_text.h"

namespace rowcast::readers {
namespace {

// A key's column names are in lower case.
std::vector<std::string> columns_in_key(std::string_view key) {
  std::vector<std::string> names;
  std::vector<std::string_view> parts;
  JsonMembers members;
  if (split_json_object(key, members)) {
    for (const auto& member : members) {
      if (member.first.starts_with("\"pk.")) names.push_back(unquoted(member.first).substr(3));
    }
  } else if (split_json_array(key, parts) && parts.size() == 3 &&
             split_json_array(std::string_view(parts[2]), parts)) {
    for (const std::string_view part : parts) {
      if (split_json_object(part, members) && !members.empty()) names.push_back(unquoted(members[0].first));
    }
  }
  return names;
}

void read_maxwell_row(const JsonObject& value, const std::string& type, UntypedChange& untyped) {
  ParsedChange& head = untyped.head;
  head.kind = ParsedChange::Kind::kRow;
  head.row.kind = type == "update"   ? RowKind::kUpdate
                  : type == "delete" ? RowKind::kDelete
                                     : RowKind::kInsert;
  if (type == "bootstrap-insert") head.row.snapshot = SnapshotMark::kRequested;
  head.xid = parse_integer<std::uint64_t>(value.raw("xid"));
  head.index = parse_integer<std::uint64_t>(value.raw("xoffset"));
  head.place = value.has("commit") ? ParsedChange::Place::kLast
               : head.index        ? ParsedChange::Place::kInside
                                   : ParsedChange::Place::kUnmarked;
  head.time = parse_integer<std::int64_t>(value.raw("ts")).value_or(0);
  // A GTID outlasts a failover. The rows of MyISAM and XA have no xid.
  for (const std::string_view name : {"gtid", "xid", "position"}) {
    if (head.place == ParsedChange::Place::kUnmarked || !untyped.origin.parts[0].empty()) break;
    untyped.origin.parts = {value.raw(name), value.raw("xoffset")};
  }
  if (value.raw("data").empty()) throw DecodeError("it has no data");
  untyped.take_image(value.raw("data"), type == "delete" ? &UntypedColumn::before : &UntypedColumn::after);
  if (type != "update") return;
  for (UntypedColumn& column : untyped.columns) column.before = column.after;
  untyped.take_image(value.raw("old"), &UntypedColumn::before);
  // Without output_nulls, only `old` tells of a column that has become NULL.
  for (UntypedColumn& column : untyped.columns) {
    if (column.after.kind == UntypedValue::Kind::kAbsent) column.after.kind = UntypedValue::Kind::kNull;
  }
}

}  // namespace

std::string print_plain(const UntypedColumn& /*from*/, const UntypedValue& datum, const Column& column) {
  if (column.type == ColumnType::kJson && !datum.raw.empty()) return std::string(datum.raw);
  if (datum.kind == UntypedValue::Kind::kString && is_binary_string(column.type))
    return decode_base64(datum.text);
  std::vector<std::string_view> items;
  if (datum.kind != UntypedValue::Kind::kComposite || !split_json_array(datum.text, items)) return datum.text;
  const bool is_set = std::ranges::all_of(items, [](std::string_view item) { return item.starts_with('"'); });
  if (!is_set && column.type != ColumnType::kVector) return datum.text;
  std::string joined;
  for (const std::string_view& item : items) {
    const std::string text = UntypedValue::of_json(item).text;
    if (column.type == ColumnType::kVector) {
      joined.append(std::bit_cast<std::array<char, sizeof(float)>>(std::strtof(text.c_str(), nullptr)).data(),
                    sizeof(float));
    } else {
      joined.append(&item == items.data() ? "" : ",").append(text);
    }
  }
  return joined;
}

void read_maxwell(const JsonObject& value, std::string_view key, const TakeUntyped& take) {
  using enum ParsedChange::Kind;
  if (value.has("encrypted")) throw DecodeError("it is encrypted");
  if (value.has("reason")) throw DecodeError("it is a dead letter, which has no row");
  UntypedChange untyped{.print = print_plain};
  untyped.head.table = {value.text("database"), value.text("table")};
  const std::string type = value.text("type");
  if (type == "insert" || type == "update" || type == "delete" || type == "bootstrap-insert") {
    read_maxwell_row(value, type, untyped);
    untyped.key = value.has("primary_key_columns") ? value.texts("primary_key_columns") : columns_in_key(key);
  } else if (value.has("partitions")) {
    untyped.head.kind = kPartitions;
    untyped.head.partition_change = type;
    untyped.head.text = fmt::format("{}", fmt::join(value.texts("partitions"), ", "));
  } else if (value.has("sql")) {
    untyped.head.kind = kStatement;
    untyped.head.text = value.text("sql");
  } else if (type == "truncate" || type == "bootstrap-start" || type == "bootstrap-complete") {
    untyped.head.kind = type == "truncate"          ? kTruncate
                        : type == "bootstrap-start" ? kSnapshotStart
                                                    : kSnapshotEnd;
  } else {
    throw DecodeError("it has the unknown type \"{:.100}\"", type);
  }
  // The time of DDL is in milliseconds.
  untyped.head.time_us = microseconds_of(parse_integer<std::int64_t>(value.raw("ts")).value_or(0),
                                         untyped.head.kind == kStatement ? 1000 : 1'000'000);
  take(untyped);
}

}  // namespace rowcast::readers
