#pragma once
#include <nlohmann/json.hpp>

#include "rowcast/row/byte_text.h"

// The metadata table keeps a record as CBOR in hex, because a definition or a statement can hold any bytes.
namespace rowcast::sql {

inline std::string packed_record(const nlohmann::json& record) {
  Buffer text;
  append_hex(nlohmann::json::to_cbor(record), text);
  return std::string(text.text());
}

inline nlohmann::json unpacked_record(const std::string& text) {
  return nlohmann::json::from_cbor(decode_hex(text));
}

}  // namespace rowcast::sql
