#include <fmt/format.h>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/formats/readers.h"

namespace rowcast::readers {
namespace {

// The MySQL type that holds all that a field's schema can.
std::string type_of_field(const JsonObject& field, std::string_view logical) {
  constexpr std::pair<std::string_view, const char*> kTypes[] = {{"Date", "date"},
                                                                 {"IsoDate", "date"},
                                                                 {"Time", "time(3)"},
                                                                 {"MicroTime", "time(6)"},
                                                                 {"NanoTime", "time(6)"},
                                                                 {"IsoTime", "time(6)"},
                                                                 {"Timestamp", "datetime(3)"},
                                                                 {"MicroTimestamp", "datetime(6)"},
                                                                 {"NanoTimestamp", "datetime(6)"},
                                                                 {"IsoTimestamp", "datetime(6)"},
                                                                 {"ZonedTimestamp", "timestamp(6)"},
                                                                 {"Year", "smallint"},
                                                                 {"Json", "json"},
                                                                 {"Point", "point"},
                                                                 {"Geometry", "geometry"},
                                                                 {"FloatVector", "vector(16383)"},
                                                                 {"boolean", "tinyint"},
                                                                 {"int8", "tinyint"},
                                                                 {"int16", "smallint"},
                                                                 {"int32", "int"},
                                                                 {"int64", "bigint"},
                                                                 {"float", "float"},
                                                                 {"double", "double"},
                                                                 {"bytes", "longblob"}};
  const JsonObject parameters(field.raw("parameters").empty() ? "{}" : field.raw("parameters"));
  const auto parameter = [&](std::string_view name, unsigned otherwise) {
    return parse_integer<unsigned>(parameters.text(name)).value_or(otherwise);
  };
  if (logical == "Decimal")
    return fmt::format("decimal({},{})", parameter("connect.decimal.precision", 65), parameter("scale", 0));
  if (logical == "Bits") return fmt::format("bit({})", parameter("length", 64));
  const std::string plain = field.text("type");
  for (const auto& [name, type] : kTypes) {
    if (name == logical || name == plain) return type;
  }
  return "longtext";
}

void declare_fields(std::string_view struct_schema, UntypedChange& untyped) {
  // Every message repeats its schema, and reading that would take most of the time.
  thread_local std::pair<std::string, std::vector<UntypedColumn>> last;
  if (last.first != struct_schema) {
    for (const std::string_view item : JsonObject(struct_schema).items("fields")) {
      const JsonObject field(item);
      UntypedColumn& column = untyped.column(field.text("field"), untyped.columns.size());
      column.logical = field.text("name").substr(field.text("name").rfind('.') + 1);
      column.declared = column_of_type(type_of_field(field, column.logical));
    }
    last = {std::string(struct_schema), untyped.columns};
  }
  untyped.columns = last.second;
}

bool has_schema(const JsonObject& object) {
  return object.members().size() == 2 && object.has("schema") && object.has("payload");
}

void read_envelope(const JsonObject& payload, std::string_view schema, UntypedChange& untyped) {
  ParsedChange& head = untyped.head;
  const std::string operation = payload.text("op");
  if (operation == "t") {
    head.kind = ParsedChange::Kind::kTruncate;
    return;
  }
  if (operation.size() != 1 || operation.find_first_of("rcud") != 0)
    throw DecodeError("it has the unknown op \"{:.100}\"", operation);
  if (payload.raw(operation == "d" ? "before" : "after").empty()) throw DecodeError("it has no row");
  head.kind = ParsedChange::Kind::kRow;
  head.row.kind = operation == "u" && !payload.raw("before").empty() ? RowKind::kUpdate
                  : operation == "d"                                 ? RowKind::kDelete
                                                                     : RowKind::kInsert;
  if (operation == "r") head.row.snapshot = SnapshotMark::kRequested;
  if (const auto fields =
          schema.empty() ? std::vector<std::string_view>() : JsonObject(schema).items("fields");
      !fields.empty())
    declare_fields(fields[0], untyped);
  untyped.take_image(payload.raw("before"), &UntypedColumn::before);
  untyped.take_image(payload.raw("after"), &UntypedColumn::after);
}

void read_origin(const JsonObject& payload, const JsonObject& source, UntypedChange& untyped) {
  ParsedChange& head = untyped.head;
  head.time = parse_integer<std::int64_t>(source.raw("ts_ms")).value_or(0) / 1000;
  if (head.row.snapshot == SnapshotMark::kNone) {
    const auto row = parse_integer<std::uint64_t>(source.raw("row"));
    if (row)
      untyped.origin = {
          {source.raw("pos"), source.raw("file"), source.raw("server_id")}, row, payload.raw("ts_ns")};
    if (row && head.row.kind != RowKind::kUpdate)
      head.place_in_source = (parse_integer<std::uint64_t>(source.raw("pos")).value_or(0) << 24) ^ *row;
  } else if (source.raw("snapshot").starts_with("\"first")) {
    head.row.snapshot = SnapshotMark::kFirstOfTable;
  } else if (source.raw("snapshot").starts_with("\"last")) {
    head.row.snapshot = SnapshotMark::kLastOfTable;
  }
}

}  // namespace

void read_debezium(const JsonObject& value, std::string_view key, const TakeUntyped& take) {
  const JsonObject payload = has_schema(value) ? JsonObject(value.raw("payload")) : value;
  UntypedChange untyped{.print = print_debezium};
  ParsedChange& head = untyped.head;
  if (payload.has("source")) {
    const JsonObject source(payload.raw("source"));
    head.table = {source.text("db"), source.text("table")};
    // Only later releases of Debezium have the finer time.
    head.time_us = microseconds_of(parse_integer<std::int64_t>(source.raw("ts_us")).value_or(0), 1);
    if (head.time_us == 0)
      head.time_us = microseconds_of(parse_integer<std::int64_t>(source.raw("ts_ms")).value_or(0), 1000);
    // The schema changes of a first start describe what was there, and must drop nothing.
    const bool is_made_up = !source.raw("snapshot").empty() && source.text("snapshot") != "false";
    head.text = payload.text("ddl");
    if (payload.has("ddl") && (!is_made_up || head.text.starts_with("CREATE TABLE")))
      head.kind = ParsedChange::Kind::kStatement;
    if (!payload.has("ddl")) read_envelope(payload, has_schema(value) ? value.raw("schema") : "", untyped);
    if (head.kind == ParsedChange::Kind::kRow) read_origin(payload, source, untyped);
  } else if (payload.has("status")) {
    head.text = payload.text("status") + ' ' + payload.text("id");
    head.place =
        payload.text("status") == "END" ? ParsedChange::Place::kLast : ParsedChange::Place::kUnmarked;
  } else if (payload.members().size() == 1 && payload.has("ts_ms")) {
    head.text = "heartbeat";
  } else {
    throw DecodeError("it is in none of the four formats");
  }
  if (head.kind == ParsedChange::Kind::kRow && key.starts_with('{')) {
    const JsonObject wrapped(key);
    const JsonObject fields = has_schema(wrapped) ? JsonObject(wrapped.raw("payload")) : wrapped;
    for (const auto& member : fields.members()) untyped.key.push_back(unquoted(member.first));
  }
  take(untyped);
}

// Only the topic's name hints at its table, and several names can give one topic.
void read_tombstone(std::string_view topic, std::string_view key, const TakeUntyped& take) {
  UntypedChange untyped;
  untyped.print = print_debezium;
  untyped.head.text = "tombstone";
  const std::vector<std::string_view> parts = split_list(topic, '.');
  if (parts.size() < 3 || !key.starts_with('{')) return take(untyped);
  untyped.head.kind = ParsedChange::Kind::kTombstone;
  untyped.head.table = {std::string(parts[parts.size() - 2]), std::string(parts.back())};
  untyped.head.row.kind = RowKind::kDelete;
  const JsonObject wrapped(key);
  if (has_schema(wrapped)) declare_fields(wrapped.raw("schema"), untyped);
  untyped.take_image(has_schema(wrapped) ? wrapped.raw("payload") : key, &UntypedColumn::before);
  for (const UntypedColumn& column : untyped.columns) untyped.key.push_back(column.name);
  take(untyped);
}

}  // namespace rowcast::readers
