#pragma once
#include <string>
#include <vector>

#include "rowcast/formats/debezium_config.h"

namespace rowcast::debezium {

// A node of a Kafka Connect schema, as JsonConverter writes it.
struct Node {
  std::string type;
  bool optional = false;
  std::string name;
  int version = 0;
  std::string doc;
  std::vector<std::pair<std::string, std::string>> parameters;
  std::string default_value;  // JSON.
  std::string inner;          // The members that give its fields or items, with a comma.

  // With `field`, as an entry of a struct's fields.
  [[nodiscard]] std::string text(std::string_view field = {}) const;
};

using Fields = std::vector<std::pair<std::string, Node>>;

Node required(std::string type);
Node nullable(std::string type);
// Of version 1.
Node logical(std::string type, std::string name);
Node struct_of(const Fields& fields, std::string name, int version = 0, bool optional = false);
Node array_of(const Node& items, bool optional);

// What goes before a payload: `{"schema":...,"payload":`, or nothing without schemas.
std::string wrapper(const Node& schema, const DebeziumConfig::Converter& converter);

Node envelope_schema(const std::string& stem, const Fields& columns);
Node schema_change_schema();
Node transaction_schema();

std::string adjusted_name(std::string_view name, DebeziumConfig::Names mode, bool keeps_dots);

}  // namespace rowcast::debezium
