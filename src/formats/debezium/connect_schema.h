#pragma once
#include <string>
#include <vector>

#include "rowcast/formats/debezium_config.h"

namespace rowcast::debezium {

// A node of a Kafka Connect schema, as JsonConverter writes it.
struct ConnectSchema {
  std::string type;
  bool optional = false;
  std::string name;
  int version = 0;
  std::string doc;
  std::vector<std::pair<std::string, std::string>> parameters;
  std::string default_value;  // It is JSON text.
  std::string inner;          // The members that give its fields or items, with a comma.

  // With `field`, the text is an entry of a struct's fields.
  [[nodiscard]] std::string text(std::string_view field = {}) const;
};

enum class Presence { kRequired, kOptional };
// The name of a schema keeps its dots when it is adjusted, and that of a field does not.
enum class NameOf { kSchema, kField };

using SchemaFields = std::vector<std::pair<std::string, ConnectSchema>>;

ConnectSchema required(std::string type);
ConnectSchema nullable(std::string type);
// Makes a named type of version 1.
ConnectSchema logical(std::string type, std::string name);
ConnectSchema struct_of(const SchemaFields& fields, std::string name, int version = 0,
                        Presence presence = Presence::kRequired);
ConnectSchema array_of(const ConnectSchema& items, Presence presence);

// Returns what goes before a payload: `{"schema":...,"payload":`, or nothing without schemas.
std::string wrapper(const ConnectSchema& schema, const DebeziumConfig::Converter& converter);

ConnectSchema envelope_schema(const std::string& stem, const SchemaFields& columns);
ConnectSchema schema_change_schema();
ConnectSchema transaction_schema();

std::string adjusted_name(std::string_view name, DebeziumConfig::Names mode, NameOf owner);

}  // namespace rowcast::debezium
