#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/base/bytes.h"
#include "rowcast/base/server_version.h"

namespace rowcast {

// The servers allow 4,096 columns; the rest is room for hidden ones.
constexpr std::size_t kMaxColumns = 8192;

// The start of a TABLE_MAP event, which is cheap to read and borrows from it.
struct TableMapHead {
  std::uint64_t table_id = 0;
  std::string_view database;
  std::string_view table;
  Bytes definition;  // All that follows the id and flags: equal bytes give equal TableMaps.
};

// Throws DecodeError.
TableMapHead read_table_map_head(Bytes body);

// The servers' own codes for how a value is stored.
enum class FieldType : std::uint8_t {
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kOldTimestamp = 7,
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDateTime = 12,
  kYear = 13,
  kVarChar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDateTime = 18,
  kTime = 19,
  kVector = 242,
  kJson = 245,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,
  kString = 254,
  kGeometry = 255,
};

struct MapColumn {
  FieldType type = FieldType::kLong;
  // Bytes of an integer, string, ENUM or SET; digits of a decimal; bits of a BIT.
  std::uint32_t length = 0;
  std::uint8_t scale = 0;         // Digits after the point, of a decimal or of seconds.
  std::uint8_t prefix_bytes = 0;  // Of the length before each value; 0 where all have one size.
  bool compressed = false;
  bool nullable = true;

  // The rest is optional metadata.
  std::optional<bool> is_unsigned;
  std::optional<std::uint32_t> collation;
  std::string name;
  std::vector<std::string> labels;  // In the column's own charset.
  std::uint8_t geometry_type = 0;   // It is WKB's number, or 0 for any type.
  std::optional<std::uint32_t> dimensions;
};

// How the server lays out one table's rows, with whatever optional metadata it logged.
struct TableMap {
  std::string database;
  std::string table;
  ServerVersion server;
  bool has_names = false;  // binlog_row_metadata=FULL.
  std::vector<MapColumn> columns;
  // Logged with the names. The server takes a unique key on NOT NULL columns where none is declared.
  std::vector<std::size_t> primary_key;
};

TableMap read_table_map(Bytes body, ServerVersion server);

}  // namespace rowcast
