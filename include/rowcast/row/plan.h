#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/binlog/table_map.h"
#include "rowcast/row/binary_json.h"
#include "rowcast/schema/table.h"

namespace rowcast {

// What a cell's bytes mean.
enum class Encoding : std::uint8_t {
  // clang-format off
  kSigned, kUnsigned, kBit, kYear, kDecimal, kFloat, kDouble,
  kDate, kTime, kDateTime, kTimestamp,
  kOldTime, kOldDateTime, kOldTimestamp,              // Before MySQL 5.6, without fractions.
  kMariadbTime, kMariadbDateTime, kMariadbTimestamp,  // MariaDB 5.3's, with fractions.
  kText, kBytes,
  kPaddedBytes,  // BINARY(n), less its trailing zeros; so are the next three.
  kUuid, kInet4, kInet6,
  kEnum, kSet, kBinaryJson, kTextJson, kGeometry, kVector,
  // clang-format on
};

struct ColumnPlan {
  Encoding encoding = Encoding::kBytes;
  // The length before each value takes this many bytes. It is 0 where all values have `width` bytes.
  std::uint8_t prefix_bytes = 0;
  std::uint8_t precision = 0;
  std::uint8_t scale = 0;
  bool compressed = false;
  bool drops_blanks = false;  // When packing MySQL's JSON text, which has some that the stream's lacks.
  JsonDialect dialect = JsonDialect::kMysql8;
  std::uint32_t width = 0;           // The most bytes of a value.
  const Charset* charset = nullptr;  // It is set for kText and kTextJson.
  const Column* column = nullptr;    // It is null for a column that the server hides.
};

// How to read one table's rows: a TABLE_MAP and a definition, compiled once.
struct Plan {
  std::shared_ptr<const Table> table;
  // Whether a RowCursor may pass over rows: the history rows of a system-versioned table.
  bool hides_rows = false;
  std::size_t row_end = 0;          // With `hides_rows`, this column tells the history rows.
  std::vector<ColumnPlan> columns;  // The table's columns come first, then the hidden ones.
  bool has_compressed_columns = false;
  bool omits_virtual_columns = false;  // MariaDB leaves them out of partial images, even where they change.
  bool is_packed = false;              // Its rows come from a SELECT or a message.
  std::size_t binary_json_columns = 0;
};

// The first way in which `table` cannot be the definition that `map` was written from, by all that the map
// holds: count, types, sizes and, where logged, signedness, charsets, names, labels and the primary key.
// A text column whose charset neither of them gives is such a difference too.
std::optional<std::string> find_mismatch(const TableMap& map, const Table& table);

// `table` has no mismatch with `map`. Throws DecodeError for metadata that no server writes.
std::shared_ptr<const Plan> compile_plan(const TableMap& map, std::shared_ptr<const Table> table);

// A definition from the map alone, which has no mismatch with it. Without logged names the columns are
// @1, @2 and so on. `hint`, if any, is the table at some other time: a column of the same name and storage
// lends what no map holds, such as MariaDB's JSON, UUID and INET types.
Table table_from_map(const TableMap& map, const Table* hint);

// Whether table_from_map(map, hint) would have to guess how some value reads.
bool map_leaves_doubt(const TableMap& map, const Table* hint);

}  // namespace rowcast
