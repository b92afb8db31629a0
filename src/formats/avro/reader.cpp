#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/text.h"
#include "rowcast/formats/avro_reader.h"
#include "rowcast/formats/readers.h"

namespace rowcast::readers {
namespace {

UntypedValue number_datum(std::string text) { return {UntypedValue::Kind::kNumber, std::move(text)}; }

UntypedValue read_primitive(std::string_view type, AvroReader& reader) {
  if (type == "null") return {UntypedValue::Kind::kNull};
  if (type == "boolean") return number_datum(reader.flag() ? "1" : "0");
  if (type == "int" || type == "long") return number_datum(std::to_string(reader.number()));
  if (type == "float")
    return number_datum(fmt::format("{}", load<float>(reader.fixed(sizeof(float)).data())));
  if (type == "double")
    return number_datum(fmt::format("{}", load<double>(reader.fixed(sizeof(double)).data())));
  if (type != "string" && type != "bytes")
    throw DecodeError("its schema has a field of the type {:.100}, and only flat records are read", type);
  return {type == "bytes" ? UntypedValue::Kind::kBytes : UntypedValue::Kind::kString,
          std::string(reader.counted())};
}

void read_avro_image(AvroReader& reader, UntypedChange& untyped, UntypedValue UntypedColumn::*side) {
  constexpr std::string_view kBranches[] = {"null", "long", "double", "bytes", "string"};
  if (reader.number() == 0) return;
  std::size_t index = 0;
  reader.items([&] {
    const auto branch = static_cast<std::size_t>(reader.number());
    if (branch >= std::size(kBranches) || index == untyped.columns.size())
      throw DecodeError("its Avro image does not fit its fields");
    untyped.columns[index++].*side = read_primitive(kBranches[branch], reader);
  });
}

void read_missing(AvroReader& reader, UntypedChange& untyped, UntypedValue UntypedColumn::*side) {
  reader.items([&] {
    if (const auto index = static_cast<std::size_t>(reader.number()); index < untyped.columns.size())
      untyped.columns[index].*side = {};
  });
}

// Dates, times and decimals get the name of the Debezium type that is encoded alike.
void read_flat_field(const nlohmann::json& declared, AvroReader& reader, UntypedColumn& column) {
  constexpr std::pair<std::string_view, const char*> kLogicalTypes[] = {
      {"date", "Date"},
      {"time-millis", "Time"},
      {"time-micros", "MicroTime"},
      {"timestamp-millis", "Timestamp"},
      {"timestamp-micros", "MicroTimestamp"},
      {"local-timestamp-millis", "Timestamp"},
      {"local-timestamp-micros", "MicroTimestamp"}};
  const nlohmann::json& type = declared.is_array() ? declared.at(reader.number()) : declared;
  const std::string name = type.is_string() ? type : type.at("type");
  if (name == "enum") {
    column.after = {UntypedValue::Kind::kString, type.at("symbols").at(reader.number())};
  } else if (name == "fixed") {
    column.after = {UntypedValue::Kind::kBytes, std::string(reader.fixed(type.at("size")))};
  } else {
    column.after = read_primitive(name, reader);
  }
  const std::string logical = type.is_object() ? type.value("logicalType", "") : "";
  if (logical == "decimal")
    column.after = number_datum(unscaled_text(column.after.text, type.value("scale", 0U)));
  for (const auto& [avro, debezium] : kLogicalTypes) {
    if (logical == avro)
      column.after = {UntypedValue::Kind::kString, temporal_text(debezium, column.after.text)};
  }
}

}  // namespace

void read_avro(std::string_view datum, const TakeUntyped& take) {
  constexpr std::int64_t kDdl = 3;
  AvroReader reader(datum);
  UntypedChange untyped{
      .print = [](const UntypedColumn&, const UntypedValue& value, const Column&) { return value.text; }};
  ParsedChange& head = untyped.head;
  reader.number();
  const std::string seqno = std::to_string(reader.number());
  const std::string_view name = reader.counted();
  const std::int64_t operation = reader.number();
  if (operation < 0 || operation > kDdl) throw DecodeError("it is in none of the four formats");
  reader.number();
  reader.items([&] {
    UntypedColumn& column = untyped.column(reader.counted(), untyped.columns.size());
    reader.number();
    column.declared = column_of_type(reader.counted());
  });
  read_avro_image(reader, untyped, &UntypedColumn::before);
  read_avro_image(reader, untyped, &UntypedColumn::after);
  read_missing(reader, untyped, &UntypedColumn::before);
  read_missing(reader, untyped, &UntypedColumn::after);
  const bool commits = reader.flag();
  if (reader.flag()) head.row.snapshot = SnapshotMark::kRequested;
  reader.items([&] { untyped.key.emplace_back(reader.counted()); });
  head.table.database = reader.counted();
  head.table.table = name.substr(std::min(name.size(), head.table.database.size() + 1));
  head.time = reader.number() / 1000;
  head.time_us = microseconds_of(head.time, 1'000'000);
  const std::string_view position = reader.counted();
  if (head.row.snapshot == SnapshotMark::kNone) untyped.origin.parts = {seqno, position};
  if (reader.number() != 0) reader.counted();
  if (reader.number() != 0) reader.number();
  if (reader.number() != 0) head.text = reader.counted();
  if (operation == kDdl) {
    head.kind =
        head.text.starts_with("TRUNCATE ") ? ParsedChange::Kind::kTruncate : ParsedChange::Kind::kStatement;
  } else {
    head.kind = ParsedChange::Kind::kRow;
    head.row.kind = static_cast<RowKind>(operation);
    if (head.row.snapshot == SnapshotMark::kNone)
      head.place = commits ? ParsedChange::Place::kLast : ParsedChange::Place::kInside;
  }
  take(untyped);
}

void read_flat_avro(std::string_view schema, std::string_view datum, UntypedChange& untyped) {
  thread_local std::pair<std::string, nlohmann::json> parsed;
  AvroReader reader(datum);
  try {
    if (parsed.first != schema) parsed = {std::string(schema), nlohmann::json::parse(schema)};
    for (const nlohmann::json& field : parsed.second.at("fields")) {
      read_flat_field(field.at("type"), reader,
                      untyped.column(field.at("name").get<std::string>(), untyped.columns.size()));
    }
  } catch (const nlohmann::json::exception& failure) {
    throw DecodeError("it does not fit the topic's Avro schema: {}", failure.what());
  }
}

}  // namespace rowcast::readers
