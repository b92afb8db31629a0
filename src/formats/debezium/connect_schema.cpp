#include "connect_schema.h"

#include <fmt/format.h>

#include "../json_output.h"
#include "rowcast/base/utf16.h"

namespace rowcast::debezium {

std::string ConnectSchema::text(std::string_view field) const {
  std::string out = fmt::format(R"({{"type":"{}",{}"optional":{})", type, inner, optional);
  if (!name.empty()) out += ",\"name\":" + in_quotes(name);
  if (version != 0) out += fmt::format(",\"version\":{}", version);
  if (!doc.empty()) out += ",\"doc\":" + in_quotes(doc);
  for (const auto& parameter : parameters) {
    out += fmt::format("{}{}:{}", &parameter == parameters.data() ? ",\"parameters\":{" : ",",
                       in_quotes(parameter.first), in_quotes(parameter.second));
  }
  if (!parameters.empty()) out += '}';
  if (!default_value.empty()) out += ",\"default\":" + default_value;
  if (!field.empty()) out += ",\"field\":" + in_quotes(field);
  return out + '}';
}

ConnectSchema required(std::string type) { return {std::move(type)}; }
ConnectSchema nullable(std::string type) { return {std::move(type), true}; }
ConnectSchema logical(std::string type, std::string name) {
  return {std::move(type), false, std::move(name), 1};
}

ConnectSchema struct_of(const SchemaFields& fields, std::string name, int version, Presence presence) {
  std::vector<std::string> entries;
  entries.reserve(fields.size());
  for (const auto& [field, node] : fields) entries.push_back(node.text(field));
  return {.type = "struct",
          .optional = presence == Presence::kOptional,
          .name = std::move(name),
          .version = version,
          .inner = fmt::format("\"fields\":[{}],", fmt::join(entries, ","))};
}

ConnectSchema array_of(const ConnectSchema& items, Presence presence) {
  return {.type = "array",
          .optional = presence == Presence::kOptional,
          .inner = "\"items\":" + items.text() + ','};
}

std::string wrapper(const ConnectSchema& schema, const DebeziumConfig::Converter& converter) {
  return converter.schemas ? "{\"schema\":" + schema.text() + ",\"payload\":" : "";
}

namespace {

ConnectSchema source_schema() {
  ConnectSchema snapshot = logical("string", "io.debezium.data.Enum");
  snapshot.optional = true;
  snapshot.parameters.emplace_back(
      "allowed", "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental");
  snapshot.default_value = "\"false\"";
  return struct_of({{"version", required("string")},
                    {"connector", required("string")},
                    {"name", required("string")},
                    {"ts_ms", required("int64")},
                    {"snapshot", snapshot},
                    {"db", required("string")},
                    {"sequence", nullable("string")},
                    {"ts_us", nullable("int64")},
                    {"ts_ns", nullable("int64")},
                    {"table", nullable("string")},
                    {"server_id", required("int64")},
                    {"gtid", nullable("string")},
                    {"file", required("string")},
                    {"pos", required("int64")},
                    {"row", required("int32")},
                    {"thread", nullable("int64")},
                    {"query", nullable("string")}},
                   "io.debezium.connector.mysql.Source", 1);
}

}  // namespace

ConnectSchema envelope_schema(const std::string& stem, const SchemaFields& columns) {
  const ConnectSchema row = struct_of(columns, stem + ".Value", 0, Presence::kOptional);
  const ConnectSchema block = struct_of({{"id", required("string")},
                                         {"total_order", required("int64")},
                                         {"data_collection_order", required("int64")}},
                                        "event.block", 1, Presence::kOptional);
  return struct_of({{"before", row},
                    {"after", row},
                    {"source", source_schema()},
                    {"transaction", block},
                    {"op", required("string")},
                    {"ts_ms", nullable("int64")},
                    {"ts_us", nullable("int64")},
                    {"ts_ns", nullable("int64")}},
                   stem + ".Envelope", 2);
}

ConnectSchema schema_change_schema() {
  const ConnectSchema texts = array_of(required("string"), Presence::kOptional);
  const ConnectSchema column = struct_of({{"name", required("string")},
                                          {"jdbcType", required("int32")},
                                          {"nativeType", nullable("int32")},
                                          {"typeName", required("string")},
                                          {"typeExpression", nullable("string")},
                                          {"charsetName", nullable("string")},
                                          {"length", nullable("int32")},
                                          {"scale", nullable("int32")},
                                          {"position", required("int32")},
                                          {"optional", nullable("boolean")},
                                          {"autoIncremented", nullable("boolean")},
                                          {"generated", nullable("boolean")},
                                          {"comment", nullable("string")},
                                          {"defaultValueExpression", nullable("string")},
                                          {"enumValues", texts}},
                                         "io.debezium.connector.schema.Column", 1);
  const ConnectSchema table = struct_of({{"defaultCharsetName", nullable("string")},
                                         {"primaryKeyColumnNames", texts},
                                         {"columns", array_of(column, Presence::kRequired)},
                                         {"comment", nullable("string")}},
                                        "io.debezium.connector.schema.Table", 1, Presence::kOptional);
  const ConnectSchema change =
      struct_of({{"type", required("string")}, {"id", required("string")}, {"table", table}},
                "io.debezium.connector.schema.Change", 1);
  return struct_of({{"source", source_schema()},
                    {"ts_ms", required("int64")},
                    {"databaseName", nullable("string")},
                    {"schemaName", nullable("string")},
                    {"ddl", nullable("string")},
                    {"tableChanges", array_of(change, Presence::kRequired)}},
                   "io.debezium.connector.mysql.SchemaChangeValue", 1);
}

ConnectSchema transaction_schema() {
  const ConnectSchema collection =
      struct_of({{"data_collection", required("string")}, {"event_count", required("int64")}},
                "event.collection", 1, Presence::kOptional);
  return struct_of({{"status", required("string")},
                    {"id", required("string")},
                    {"event_count", nullable("int64")},
                    {"data_collections", array_of(collection, Presence::kOptional)},
                    {"ts_ms", required("int64")}},
                   "io.debezium.connector.common.TransactionMetadataValue", 1);
}

std::string adjusted_name(std::string_view name, DebeziumConfig::Names mode, NameOf owner) {
  if (mode == DebeziumConfig::Names::kNone) return std::string(name);
  const bool spells_out = mode == DebeziumConfig::Names::kAvroUnicode;
  std::string out;
  for (const char16_t unit : to_utf16(name)) {
    const bool is_digit = unit >= '0' && unit <= '9';
    const bool is_letter = (unit >= 'a' && unit <= 'z') || (unit >= 'A' && unit <= 'Z');
    if (is_letter || (!out.empty() && (is_digit || ((owner == NameOf::kSchema) && unit == '.')))) {
      out += static_cast<char>(unit);
    } else if (spells_out) {
      out += fmt::format("_u{}{:x}", unit < 0x100 ? "00" : "", unsigned{unit});
    } else {
      out += '_';
      if (is_digit) out += static_cast<char>(unit);
    }
  }
  return out;
}

}  // namespace rowcast::debezium
