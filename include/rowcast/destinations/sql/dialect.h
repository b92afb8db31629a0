#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/base/buffer.h"
#include "rowcast/delivery/errors.h"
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

// The target will not take a statement.
class TargetRefused : public DestinationRefused {
 public:
  using DestinationRefused::DestinationRefused;
};

// A value as the target keeps it.
struct Value {
  enum class Kind { kNull, kNumber, kReal, kTemporal, kText, kJson, kBytes };

  Kind kind = Kind::kNull;
  std::string_view text;
};

// A table of the target, with the MySQL types that are nearest to its own.
struct TargetTable {
  Table shape;
  bool has_constraints = false;  // Which could trip over changes that are merged or out of order.
};

using Rows = std::vector<std::vector<std::optional<std::string>>>;

// One session with a target, and the SQL that it speaks. The defaults are the standard's.
class Dialect {
 public:
  struct Traits {
    bool has_transactions = true;  // Without them, rows have a version and a delete mark.
    bool ddl_commits = false;
    bool nests_by_dots = false;                   // ALTER takes a column "a.b" for a part of "a".
    std::string_view length_function = "length";  // Of text: in characters, or else in bytes.
    // At about this size, rows go into a new statement.
    std::size_t statement_bytes = std::size_t{512} << 10;
  };

  virtual ~Dialect() = default;

  // Both throw TargetLost, TargetRefused, or Error if the account or the database is at fault. The first
  // returns how many rows the statement matched.
  virtual std::uint64_t execute(const std::string& statement) = 0;
  virtual Rows query(const std::string& statement) = 0;
  [[nodiscard]] virtual std::optional<TargetTable> describe(const TableName& target_name) = 0;

  [[nodiscard]] virtual Traits traits() const = 0;
  // Where a source's table goes. One without a database goes to the session's own.
  [[nodiscard]] virtual TableName target_name_of(const TableName& source) const = 0;
  [[nodiscard]] virtual std::string column_name(const std::string& source) const { return source; }
  [[nodiscard]] virtual std::string quote(std::string_view name) const;
  [[nodiscard]] std::string qualified(const TableName& target_name) const;

  // The value borrows from the cell or from `scratch`.
  [[nodiscard]] virtual Value stored(const ColumnPlan& column, const Cell& cell, const Column& target,
                                     Buffer& scratch) const;
  virtual void append_literal(const Value& value, const Column& target, Buffer& out) const = 0;
  // The same among the VALUES of an INSERT.
  virtual void append_in_tuple(const Value& value, const Column& target, Buffer& out) const {
    append_literal(value, target, out);
  }
  [[nodiscard]] std::string literal(const Value& value, const Column& target = {}) const;
  // A test for the very same value, NULL included.
  [[nodiscard]] virtual std::string is_same(const Column& target, const std::string& value) const = 0;
  // An expression for a stored value's text; bytes come in hex.
  [[nodiscard]] virtual std::string readable(const Column& target) const = 0;

  // `others` are the columns outside the key, in quotes.
  [[nodiscard]] virtual std::string upsert_clause(const std::vector<std::string>& key,
                                                  const std::vector<std::string>& others) const;
  [[nodiscard]] virtual std::string delete_one(const TableName& target_name,
                                               const std::string& condition) const = 0;
  [[nodiscard]] virtual std::string delete_all(const TableName& target_name) const {
    return "DELETE FROM " + qualified(target_name);
  }
  // What may stand before and after a statement that writes a value which the source holds only by leniency.
  [[nodiscard]] virtual std::pair<std::string, std::string> leniency() const { return {}; }

  [[nodiscard]] virtual std::string column_type(const Column& column, bool in_key) const = 0;
  // The column that describe() gives for that type.
  [[nodiscard]] virtual Column shape_of(const Column& column, bool in_key) const = 0;
  // Makes room for a table. Empty if there is no need.
  [[nodiscard]] virtual std::string create_namespace(const TableName& target_name) = 0;
  // `source` has the key as its primary one.
  [[nodiscard]] virtual std::string create_table(const TableName& target_name, const Table& source) const;
  [[nodiscard]] virtual std::vector<std::string> rename_table(const TableName& from,
                                                              const TableName& to) const;
  // `fill` is a literal for the rows that are there.
  [[nodiscard]] virtual std::vector<std::string> add_column(const TableName& target_name,
                                                            const Column& column,
                                                            const std::string& fill) const;
  // These give the clause of an ALTER TABLE, or nothing if the table has to be built anew.
  [[nodiscard]] virtual std::optional<std::string> rename_column(const std::string& from, const Column& to,
                                                                 bool in_key) const;
  [[nodiscard]] virtual std::optional<std::string> retype_column(const Column& to, bool in_key) const = 0;
  [[nodiscard]] virtual std::string converted(const std::string& expression, const Column& /*to*/,
                                              bool /*in_key*/) const {
    return expression;
  }

 protected:
  [[nodiscard]] virtual std::string key_part(const Column& column, std::uint32_t /*prefix*/) const {
    return quote(column_name(column.name));
  }
  [[nodiscard]] std::string column_list(const Table& source) const;
  // In single quotes, which are doubled inside it.
  static void append_standard_string(std::string_view text, Buffer& out);
  // The same with backslashes.
  static void append_escaped_string(std::string_view text, Buffer& out);
};

// Throws TargetLost if the target cannot be reached, and Error if it refuses the login.
std::unique_ptr<Dialect> connect(const Url& url);

// Gives Traits::ddl_commits without a connection.
bool ddl_commits(const Url& url);

// The columns of ClickHouse's tables that order and end a row's versions.
constexpr const char* kVersionColumn = "_version";
constexpr const char* kDeletedColumn = "_deleted";

}  // namespace rowcast::sql
