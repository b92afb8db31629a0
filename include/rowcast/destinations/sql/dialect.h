#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/base/buffer.h"
#include "rowcast/delivery/errors.h"
#include "rowcast/destinations/sql/dialect_kind.h"
#include "rowcast/destinations/sql/url.h"
#include "rowcast/row/plan.h"
#include "rowcast/row/row_map.h"

namespace rowcast::sql {

// What was not committed is undone, and doing it again may work.
class TargetLost : public DestinationLost {
 public:
  using DestinationLost::DestinationLost;
};

// The target answers, but it is read-only, locked, full or overloaded for now.
class TargetBusy : public TargetLost {
 public:
  using TargetLost::TargetLost;
  [[nodiscard]] bool has_answered() const override { return true; }
};

// A compare-and-set has found that another writer was there first.
class EntryChanged : public TargetLost {
 public:
  using TargetLost::TargetLost;
};

// The target will not take a statement.
class TargetRefused : public DestinationRefused {
 public:
  using DestinationRefused::DestinationRefused;
};

// A value as the target keeps it.
struct Value {
  enum class Kind { kNull, kNumber, kReal, kTemporal, kText, kJson, kBytes, kAddress, kVector };

  Kind kind = Kind::kNull;
  std::string_view text;
};

// What a copy keeps of the source's rows, as sql_keep says.
enum class Keep { kCurrent, kDeleted, kHistory };

// The source keeps an ENUM that it was given no label for as an empty string.
inline bool needs_leniency(const Value& value, const Column& target) {
  return target.type == ColumnType::kEnum && value.kind == Value::Kind::kText && value.text.empty();
}

// One source table's part of a merged table.
struct Shard {
  std::string id;
  std::string condition;             // Its rows meet this.
  std::vector<std::string> columns;  // These are the target's columns that any shard has.
};

// A table of the target, with the MySQL types that are nearest to its own.
struct TargetTable {
  Table shape;
  bool has_constraints = false;  // A constraint could trip over changes that are merged or out of order.
  Keep keep = Keep::kCurrent;
  // If it keeps old rows, `shape` lacks the columns that are added for that, and this has them.
  Table stored_shape;
  std::optional<Shard> shard;  // If it is set, only that shard's rows may be read and changed.

  // Narrows a condition to the rows that may be read and changed.
  [[nodiscard]] std::string within(const std::string& condition) const {
    return shard ? shard->condition + " AND (" + condition + ')' : condition;
  }
  // The records about those rows go by this name.
  [[nodiscard]] TableName rows_name() const {
    return {shape.name.database, shard ? shape.name.table + '/' + shard->id : shape.name.table};
  }
};

using Rows = std::vector<std::vector<std::optional<std::string>>>;
using RowVisitor = std::function<void(Rows::value_type&)>;

enum class ColumnRole { kKey, kValue };

// One row of the metadata table. Its name and value are literals, and `table` is a qualified name.
struct MetadataRow {
  std::string table;
  std::string name;
  std::string value;
  std::uint64_t revision;
};

// The parts of an INSERT of many rows.
struct BulkRows {
  std::string table;
  std::string columns;
  bool are_likely_new = false;
  std::size_t start = 0;  // The tuples lie between these places in the statement, with commas between them.
  std::size_t end = 0;
};

// The key of one row, as quoted names and their literals.
struct KeyValues {
  std::vector<std::string> columns;
  std::vector<std::string> literals;

  [[nodiscard]] std::string condition() const;
};

// Joins tests with AND. SQLite limits the depth of an expression, so many of them go into groups.
std::string all_of(std::span<const std::string> tests);

class IndexEditor;
class MetadataTable;
class RowStatements;
class RowVersions;
class RowWriter;
struct RowWriterSetup;
class TableEditor;
class TargetSession;
class TargetTypes;

// One connection to a target, and the SQL that it speaks. The defaults are standard SQL. A target that
// updates and deletes rows in place derives from InPlaceDialect, which implements the part about rows.
class Dialect {
 public:
  explicit Dialect(const DialectKind& kind) : kind_(kind) {}
  virtual ~Dialect() = default;

  // These throw TargetLost, TargetRefused, or Error if the account or the database is at fault. execute()
  // returns how many rows the statement matched.
  virtual std::uint64_t execute(const std::string& statement) = 0;
  // Does the work of that statement in the open transaction, by the target's quickest way for many rows.
  virtual void load(const std::string& insert, const BulkRows& /*rows*/) { execute(insert); }
  virtual Rows query(const std::string& statement) = 0;
  // Reads a result of any size. `visit` must not use the dialect's connection.
  virtual void stream(const std::string& statement, const RowVisitor& visit) = 0;
  [[nodiscard]] virtual std::optional<TargetTable> describe(const TableName& target_name) = 0;

  [[nodiscard]] const DialectKind& kind() const { return kind_; }
  // Says where a source's table goes. A name without a database goes to the session's own.
  [[nodiscard]] virtual TableName target_name_of(const TableName& source) const = 0;
  // Whether this server, unlike others of its kind, takes names that differ in letter case for one table.
  [[nodiscard]] virtual bool folds_table_names() const { return false; }
  [[nodiscard]] virtual std::string column_name(const std::string& source) const { return source; }
  [[nodiscard]] virtual std::string quote(std::string_view name) const;
  [[nodiscard]] std::string qualified(const TableName& target_name) const;

  // The value borrows from the cell or from `scratch`.
  [[nodiscard]] virtual Value stored(const ColumnPlan& column, const Cell& cell, const Column& target,
                                     Buffer& scratch) const;
  virtual void append_literal(const Value& value, const Column& target, Buffer& out) const = 0;
  // Appends a literal among the VALUES of an INSERT, where a target may take other forms.
  virtual void append_in_tuple(const Value& value, const Column& target, Buffer& out) const {
    append_literal(value, target, out);
  }
  // Throws UnfitValue if the column cannot hold the value.
  [[nodiscard]] std::string literal(const Value& value, const Column& target = {}) const;
  // Returns the column's quoted name, in a form that compares and sorts bytes even if the column ignores
  // case.
  [[nodiscard]] virtual std::string exact(const Column& target) const { return quote(target.name); }
  // Returns a literal in a form that can stand beside its column among the results of a CASE.
  [[nodiscard]] virtual std::string typed(const std::string& value, const Column& /*target*/) const {
    return value;
  }
  // Returns a test for the very same value, NULL included.
  [[nodiscard]] virtual std::string is_same(const Column& target, const std::string& value) const = 0;
  // Returns an expression for a stored value's text. Bytes come in hex.
  [[nodiscard]] virtual std::string readable(const Column& target) const = 0;

  // The writer borrows the dialect. Throws TargetRefused if the table cannot take the plan's rows.
  [[nodiscard]] virtual std::unique_ptr<RowWriter> make_row_writer(const RowWriterSetup& setup) const = 0;
  [[nodiscard]] virtual std::unique_ptr<RowVersions> make_row_versions(TargetSession& session,
                                                                       MetadataTable& metadata) const = 0;
  // The result borrows the dialect.
  [[nodiscard]] virtual std::unique_ptr<RowStatements> make_row_statements() const = 0;
  // Returns the highest version among a table's changes, or 0 if it has none.
  [[nodiscard]] virtual std::uint64_t highest_version(const TargetTable& target) = 0;
  // Returns what follows FROM in a query for a table's current rows. It ends in a WHERE clause, to which the
  // caller may add with AND. In a log, the rows that cancel others are among them.
  [[nodiscard]] std::string current_rows(const TargetTable& target) const;
  // Does the same for a table that keeps no old rows.
  [[nodiscard]] virtual std::string plain_rows(const Table& target) const = 0;
  // Returns a test for the rows that the change with that version first found, even if it is applied again.
  [[nodiscard]] virtual std::string was_there_before(std::uint64_t version) const = 0;
  [[nodiscard]] virtual std::string delete_by_key(const TableName& target_name, const KeyValues& key,
                                                  std::uint64_t version) const = 0;

  // This statement may run twice.
  [[nodiscard]] virtual std::string upsert_metadata(const MetadataRow& row) const = 0;
  // As far as the target can tell, this statement matches no row or is refused unless the stored revision is
  // the one before. A missing row has revision 0.
  [[nodiscard]] virtual std::string compare_and_set_metadata(const MetadataRow& row) const = 0;

  [[nodiscard]] virtual std::string delete_all(const TableName& target_name) const {
    return "DELETE FROM " + qualified(target_name);
  }
  // Returns the statements, if any, that stand before and after one which writes a value that the source
  // holds only in a lax sql_mode.
  [[nodiscard]] virtual std::pair<std::string, std::string> leniency() const { return {}; }

  [[nodiscard]] virtual const TargetTypes& types() const = 0;
  [[nodiscard]] virtual std::unique_ptr<IndexEditor> make_index_editor() = 0;
  [[nodiscard]] virtual std::unique_ptr<TableEditor> make_table_editor() = 0;
  // Returns what follows the name in the definition of a column for one of the source's.
  [[nodiscard]] std::string column_type(const Column& column, ColumnRole role) const;
  // Returns the column that describe() gives for one of column_type().
  [[nodiscard]] virtual Column shape_of(const Column& column, ColumnRole role) const;
  // Returns the statement that creates a table's database or schema, or nothing if there is no need.
  [[nodiscard]] virtual std::string create_namespace(const TableName& target_name) = 0;
  // `source` has the key as its primary one.
  [[nodiscard]] virtual std::string create_table(const TableName& target_name, const Table& source) const;
  [[nodiscard]] virtual std::vector<std::string> rename_table(const TableName& from,
                                                              const TableName& to) const;
  // `fill` is a literal for the rows that are there.
  [[nodiscard]] virtual std::vector<std::string> add_column(const TableName& target_name,
                                                            const Column& column,
                                                            const std::string& fill) const;
  // Returns what stands in the parentheses of PRIMARY KEY.
  [[nodiscard]] std::string key_list(const Table& source) const;

 protected:
  [[nodiscard]] virtual std::string key_part(const Column& column, std::uint32_t /*prefix*/) const {
    return quote(column_name(column.name));
  }
  [[nodiscard]] std::string column_list(const Table& source) const;
  // Appends a string in single quotes, which are doubled inside it.
  static void append_standard_string(std::string_view text, Buffer& out);
  // Appends a string in single quotes, with backslash escapes.
  static void append_escaped_string(std::string_view text, Buffer& out);

 private:
  const DialectKind& kind_;
};

// Throws TargetLost if the target cannot be reached, and Error if it refuses the login.
std::unique_ptr<Dialect> connect(const Url& url);

}  // namespace rowcast::sql
