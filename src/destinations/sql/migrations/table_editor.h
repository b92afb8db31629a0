#pragma once
#include "ddl_step.h"
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// A column with its type as the target's DDL spells it.
struct DeclaredColumn {
  std::string name;
  std::string type;
};

// What becomes of the values that a column has.
enum class Conversion {
  kExact,      // Each stays as it is, and fits the new type.
  kRescaled,   // They are exact numbers, which are padded or rounded half away from zero.
  kLenient,    // Some may not fit, which must not fail.
  kDiscarded,  // As kLenient, but a merge is about to replace them.
  kFilled,     // Every row gets the column's fill.
};

struct ColumnEdit {
  std::string from;  // It is empty for a new column.
  std::string name;
  std::string type;  // It is empty if the type stays.
  Column source;     // This is the source's column after the change.
  Conversion conversion = Conversion::kExact;
  std::uint8_t old_scale = 0;
  std::string fill = "NULL";  // A new column has this literal in the rows that are there.

  [[nodiscard]] bool is_new() const { return from.empty(); }
  [[nodiscard]] bool is_renamed() const { return !is_new() && from != name; }
  [[nodiscard]] bool is_retyped() const { return !is_new() && !type.empty(); }
};

enum class KeyChange {
  kNone,
  kFits,    // The table gets another key, or none, and its rows fit that.
  kPurges,  // The key is built anew, and rows that have NULL or a duplicate in it may be removed.
};

// One change to a table of the target. All its names are the target's, and its parts happen at once, so that
// columns can swap names.
struct TableEdit {
  Table present;
  std::vector<std::string> dropped;
  std::vector<ColumnEdit> columns;
  KeyChange key_change = KeyChange::kNone;
  Table keyed;  // It has the source's columns that will be the table's key, as its primary one.
  bool keeps_old_rows = false;  // Rows with the mark of a delete outlast a new key.

  [[nodiscard]] bool empty() const {
    return dropped.empty() && columns.empty() && key_change == KeyChange::kNone;
  }
  [[nodiscard]] const ColumnEdit* edit_of(const std::string& present_name) const {
    const auto found = std::ranges::find(columns, present_name, &ColumnEdit::from);
    return found == columns.end() ? nullptr : &*found;
  }
  [[nodiscard]] bool drops(const std::string& present_name) const {
    return std::ranges::count(dropped, present_name) > 0;
  }
  [[nodiscard]] std::vector<std::string> key() const {
    return keyed.keys.empty() ? std::vector<std::string>() : keyed.keys.front().columns;
  }
};

// The rows that a table is to hold in place of its own.
struct Merge {
  TargetTable staging;
  // The edited table has these columns of `staging`, with the same types. Its other columns are the user's.
  std::vector<Column> columns;
  bool has_constraints = false;  // This is the edited table's.
};

// Plans the statements that change a table of the target, and keep what users have added to it. Readers see
// the table as it was until they see it as it will be. It reads the target, but changes nothing by itself.
class TableEditor {
 public:
  virtual ~TableEditor() = default;

  // Returns every column that is stored, so also the dialect's own.
  [[nodiscard]] virtual std::vector<DeclaredColumn> declared_columns(const TableName& table) = 0;
  // Whether something of the user's that is more than an index would break without the column.
  [[nodiscard]] virtual bool is_in_use(const Table& table, const std::string& column) = 0;
  // Whether it has grants that go with the table, and not with its name.
  [[nodiscard]] virtual bool has_grants(const TableName& /*table*/) { return false; }

  [[nodiscard]] virtual DdlSteps alter(const TableEdit& edit) = 0;
  // The user's columns keep their values in the rows that stay. Where DDL commits, no transaction may be
  // open when the steps run.
  [[nodiscard]] virtual DdlSteps alter_and_merge(const TableEdit& edit, const Merge& merge) = 0;

  // Whether Conversion::kRescaled is exact for numbers of that many digits.
  [[nodiscard]] virtual bool can_rescale(std::uint32_t /*digits*/) const { return true; }
  // These return expressions. The length counts characters, or else bytes.
  [[nodiscard]] virtual std::string as_real(const std::string& number) const { return number + " * 1e0"; }
  [[nodiscard]] virtual std::string length_of(const std::string& text) const {
    return "length(" + text + ')';
  }
};

// Returns a name in the same database that no other table's work table of that purpose has.
TableName work_table_for(const TableName& table, std::string_view purpose);

}  // namespace rowcast::sql
