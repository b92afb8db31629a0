#pragma once
#include <map>

#include "../rows/batch.h"
#include "../rows/row_statements.h"

namespace rowcast::sql {

// A value that owns its text.
struct OwnedValue {
  Value::Kind kind = Value::Kind::kNull;
  std::string text;

  bool operator==(const OwnedValue&) const = default;
};
// It has an entry for each column of TargetTable::shape, which is empty if the value is not known.
using RowValues = std::vector<std::optional<OwnedValue>>;

// One version of a row, in a table that keeps old rows.
struct RowVersion {
  RowValues values;
  std::int64_t row = 0;  // A row's versions share this number.
  std::int64_t from = 0;
  std::optional<std::int64_t> to;  // It is empty while the version is current.
  std::int64_t revision = 0;
  std::int64_t snapshot = 0;
  std::uint64_t written_by = 0;  // This is the version of a change. Only some targets store it.
};

// Reads and writes the versions of one table that keeps old rows.
class VersionStore {
 public:
  enum class Place { kLatest, kPast };
  struct Selected {
    std::size_t column;
    std::string expression;  // If there is one, it is read in place of the column, as a value of its type.
  };

  VersionStore(TargetSession& session, const RowStatements& statements,
               std::shared_ptr<const TargetTable> table);

  // These return the latest versions that meet a condition, which further clauses may follow. With a
  // selection, the result has those values in place of the table's columns.
  std::vector<RowVersion> read(const std::string& condition) { return read(condition, all_columns_); }
  std::vector<RowVersion> read(const std::string& condition, std::span<const Selected> selection);

  void put(const RowVersion& version, Place place);
  // Starts what was put on its way. Without transactions, it goes in one statement if it has the same
  // columns.
  void send();
  // Counts the bytes that were read or put since the last send().
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // Whether a new row leaves some column to its default, which no literal can say.
  [[nodiscard]] bool needs_default(std::size_t column) const;
  [[nodiscard]] std::string literal_of(const RowValues& values, std::size_t column) const;
  [[nodiscard]] std::string time_expression(std::int64_t microseconds) const;
  [[nodiscard]] std::string mark(RowMark mark) const;
  // Returns a form of a value in which equal ones are equal.
  [[nodiscard]] std::string comparable(const OwnedValue& value, std::size_t column) const;

 private:
  // Rows that have the same columns, and that do or do not need Dialect::leniency().
  struct Group {
    Batch::Text text;
    Batch batch;
  };

  [[nodiscard]] const Column& added(std::string_view name) const;
  [[nodiscard]] Batch::Text bulk_text(std::string_view has_column) const;

  TargetSession& session_;
  const Dialect& dialect_;
  const RowStatements& statements_;
  std::shared_ptr<const TargetTable> table_;
  const std::vector<Column>& columns_;
  const Column& time_column_;
  std::vector<Value::Kind> kinds_;
  std::vector<Selected> all_columns_;
  std::map<std::string, Group> groups_;
  std::size_t bytes_ = 0;
  Buffer tuple_;
};

}  // namespace rowcast::sql
