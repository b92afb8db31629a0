#pragma once
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/charset/charset.h"
#include "rowcast/schema/column_type.h"

namespace rowcast {

// What a value takes in a row.
constexpr std::size_t decimal_bytes(std::size_t precision, std::size_t scale) {
  const auto bytes_for = [](std::size_t digits) { return digits / 9 * 4 + (digits % 9 + 1) / 2; };
  return bytes_for(precision - scale) + bytes_for(scale);
}
constexpr std::size_t label_bytes(ColumnType type, std::size_t labels) {
  if (type == ColumnType::kEnum) return labels < 256 ? 1 : 2;
  return labels > 32 ? 8 : (labels + 7) / 8;
}

// The alias of a date and time in another kind of database, whose scale says nothing of the source's.
constexpr std::string_view kUnknownScale = "any scale";

enum class DefaultKind : std::uint8_t { kNone, kNull, kLiteral, kCurrentTimestamp, kExpression };

// A column's part in MariaDB's system versioning.
enum class PeriodRole : std::uint8_t { kNone, kRowStart, kRowEnd };

struct Column {
  std::string name;
  ColumnType type = ColumnType::kInt;
  // Characters of a string, digits of a number, bits of a BIT or entries of a VECTOR, if declared or implied.
  std::optional<std::uint32_t> length;
  // Digits after the point, of a number or of seconds.
  std::optional<std::uint8_t> scale;
  // String, blob, ENUM and SET columns have one. It is null for other types, and where the inherited one is
  // unknown.
  const Charset* charset = nullptr;
  std::vector<std::string> labels;  // These are an ENUM's or a SET's, in UTF-8.
  std::vector<std::size_t>
      unconfirmed_labels;  // The doubtful ones for which the server has shown no value yet.
  bool is_unsigned = false;
  bool zerofill = false;
  bool nullable = true;
  bool auto_increment = false;
  bool on_update = false;  // ON UPDATE CURRENT_TIMESTAMP.
  bool generated = false;
  bool invisible = false;
  bool compressed = false;
  bool boolean = false;  // A TINYINT declared as BOOL, which the server's catalogue does not remember.
  // The declared name of the type, if the catalogue forgets it: integer, numeric, dec, fixed, real, nchar or
  // nvarchar.
  std::string alias;
  PeriodRole period_role = PeriodRole::kNone;
  DefaultKind default_kind = DefaultKind::kNone;
  // A literal's value (UTF-8, a binary column's bytes, or a number in decimal) or an expression as written.
  std::string default_text;
  std::string
      collation;  // It is in lower case. It is empty for a column that is no text, and if it is unknown.
  std::string comment;
  // The words in a generated column's expression, in lower case. The columns that it reads are among them.
  std::vector<std::string> generated_from;
  // The type that a SQL copy declares for it, if that is known or chosen. It is never stored.
  std::string target_type;

  // ZEROFILL implies UNSIGNED.
  [[nodiscard]] bool lacks_sign() const { return is_unsigned || zerofill; }

  // The labels that may have lost a character, if they were read from text that the server wrote: it prints
  // '?' for what lies beyond the BMP.
  [[nodiscard]] std::vector<std::size_t> doubtful_labels() const;

  bool operator==(const Column&) const = default;
};

enum class KeyKind : std::uint8_t { kPrimary, kUnique, kIndex };
enum class IndexType : std::uint8_t { kOrdered, kFullText, kSpatial, kVector };

struct Key {
  std::string name;
  KeyKind kind = KeyKind::kIndex;
  std::vector<std::string> columns;  // They are in key order, and spelled as the table's columns are.
  // For each of `columns`, the length of the prefix that is indexed, or 0. Empty if all are 0.
  std::vector<std::uint32_t> prefixes;
  // How many more parts are expressions (MySQL). With any, `columns` alone are not unique.
  std::uint32_t expressions = 0;
  // How many columns it adds to rows in the binlog: MariaDB's long unique hash, or expressions before 8.0.18.
  std::uint32_t hidden_columns = 0;
  bool hashed = false;           // A unique key USING HASH, on MariaDB.
  bool for_foreign_key = false;  // The server made it, and drops it once another key can serve.
  IndexType type = IndexType::kOrdered;
  std::vector<bool> descending;  // It has one entry for each of `columns`, or none if all ascend.

  bool operator==(const Key&) const = default;
};

struct TableName {
  std::string database;
  std::string table;

  // Returns `database`.`table`, for messages.
  [[nodiscard]] std::string quoted() const;
  auto operator<=>(const TableName&) const = default;
};

// NO ACTION and SET DEFAULT are kRestrict, as they are in InnoDB.
enum class ReferentialAction : std::uint8_t { kRestrict, kCascade, kSetNull };

struct ForeignKey {
  std::string name;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;  // Their letter case can differ from the parent's own.
  ReferentialAction on_delete = ReferentialAction::kRestrict;
  ReferentialAction on_update = ReferentialAction::kRestrict;

  // Whether a change of the parent can change the child's rows.
  [[nodiscard]] bool cascades() const {
    return on_delete != ReferentialAction::kRestrict || on_update != ReferentialAction::kRestrict;
  }
  bool operator==(const ForeignKey&) const = default;
};

// A table's details are what reading its rows does not need: foreign keys, collations, comments, and the
// types and directions of keys. Unless they are known, an empty field does not mean that there is none.
enum class Details : std::uint8_t {
  kUnknown,
  kOverdue,  // They are unknown, and a SQL copy has gone on without them, so it may have missed cascades.
  kKnown,
};

// Puts a name in backticks, for SQL.
std::string quote_identifier(std::string_view name);
// Puts text in single quotes, as the server shows a label.
std::string quote_string(std::string_view text);
// Whether it is one of the server's own.
bool is_server_database(std::string_view name);
// Returns the type as a column is declared, such as "int unsigned" or "decimal(12,2)".
std::string type_text(const Column& column);

struct Table {
  TableName name;
  const Charset* charset = nullptr;  // The default for new columns; null if unknown.
  std::string engine;                // It is in lower case, and empty if no statement named it.
  std::vector<Column> columns;       // What SELECT can name, invisible columns included.
  std::vector<Key> keys;
  bool system_versioned = false;
  bool sequence = false;                    // One of MariaDB's, whose one row is its state.
  std::vector<std::string> period_columns;  // The start and end of MariaDB's application-time period.
  // On MariaDB, the names that its foreign keys have or had, in lower case.
  std::vector<std::string> foreign_key_names;
  std::vector<ForeignKey> foreign_keys;  // These are the ones in which it is the child.
  std::string collation;                 // This is the default for new columns. It is empty if unknown.
  std::string comment;
  Details details = Details::kUnknown;
  // A table that `rename` or `merge` has given another name has this one at the source. It is never stored.
  std::optional<TableName> source_name;

  [[nodiscard]] const TableName& name_at_source() const { return source_name ? *source_name : name; }
  // Returns indexes into `columns` in key order, or none without a declared PRIMARY KEY.
  [[nodiscard]] std::vector<std::size_t> primary_key() const;
  // Returns the columns that tell rows apart: the primary key, or else the first unique key on NOT NULL
  // columns.
  [[nodiscard]] std::vector<std::size_t> row_key() const;
  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view column_name) const;
  // Finds the column of that name, or else one whose name differs only in letter case.
  [[nodiscard]] std::optional<std::size_t> find_column_in_any_case(std::string_view column_name) const;
  [[nodiscard]] std::vector<std::size_t> columns_of(const Key& key) const;

  [[nodiscard]] bool has_unconfirmed_labels() const;
  // Whether rows in the binlog carry an undeclared row_start and row_end right after `columns`.
  [[nodiscard]] bool has_implicit_period() const;
  // How many columns that the server keeps for indexes follow those in the binlog.
  [[nodiscard]] std::size_t hidden_key_columns() const;

  bool operator==(const Table&) const = default;
};

// The stored form of a table. Later releases must read it, so fields may only be added.
std::string serialize(const Table& table);
Table deserialize_table(std::string_view stored);

}  // namespace rowcast
