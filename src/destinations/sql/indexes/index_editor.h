#pragma once
#include <map>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// The names of the indexes that follow the source's start like this. All others are the users'.
constexpr std::string_view kOwnIndexPrefix = "rowcast_";

struct IndexPart {
  const Column* source;
  const Column* target;
  std::uint32_t prefix = 0;  // The source indexes only this many characters or bytes, unless it is 0.
  bool descends = false;
};

// One of the source's keys, with its columns in the copy.
struct SourceIndex {
  std::string name;
  IndexType type = IndexType::kOrdered;
  std::vector<IndexPart> parts;
  bool is_in_copy_key = false;   // The copy's primary key starts with these columns.
  bool serves_cascades = false;  // They look its values up as Dialect::exact() compares them.
};

// An index of the target. It is never unique, since batches merge changes and snapshots mix old rows with
// new.
struct IndexDefinition {
  std::string text;  // Only the editor that made it reads it.
  // Without it, a query for a key would read the whole table, so sql_indexes=false does not leave it out.
  bool is_vital = false;
};

// The table's own comment is under the empty name.
using Comments = std::map<std::string, std::string>;

// Reads and changes the indexes and comments of one kind of target. It borrows the connection.
class IndexEditor {
 public:
  explicit IndexEditor(Dialect& connection) : connection_(connection) {}
  virtual ~IndexEditor() = default;

  // Returns indexes that serve the same queries, and that take any value of the source.
  [[nodiscard]] virtual std::vector<IndexDefinition> definitions(const SourceIndex& index) const = 0;
  // Returns the index, if any, that a parent needs for joins with a foreign key. Each part has the child's
  // column as its source, and the parent's as its target.
  [[nodiscard]] virtual std::string parent_definition(const std::vector<IndexPart>& /*parts*/) const {
    return "";
  }

  // Whether a change to a table without a key has to find the row, as it need not in a log.
  [[nodiscard]] virtual bool finds_keyless_rows() const { return true; }

  [[nodiscard]] virtual std::vector<std::string> names(const TableName& table) = 0;
  // Some targets have one name space for the indexes of all tables.
  [[nodiscard]] virtual bool is_name_taken(const TableName& /*table*/, const std::string& /*name*/) {
    return false;
  }
  [[nodiscard]] virtual std::vector<std::string> create(const TableName& table, const std::string& name,
                                                        const std::string& definition) const = 0;
  [[nodiscard]] virtual std::string drop(const TableName& table, const std::string& name) const = 0;

  // Returns the statements that set those of the comments which differ from the table's present ones.
  [[nodiscard]] virtual std::vector<std::string> set_comments(const TableName& table,
                                                              const Comments& comments) = 0;

  // Says what the target lacks for all tables' indexes and comments. It is empty if it lacks nothing.
  [[nodiscard]] virtual std::string shortfall() const { return ""; }

 protected:
  [[nodiscard]] std::string text(std::string_view value) const {
    return connection_.literal({Value::Kind::kText, value});
  }
  [[nodiscard]] std::vector<std::string> first_values(const std::string& query);
  // The query gives names and their present comments.
  [[nodiscard]] Comments differing(const Comments& wanted, const std::string& query);
  // Returns the parts' names with their directions, between commas.
  [[nodiscard]] std::string column_list(std::span<const IndexPart> parts) const;

  Dialect& connection_;
};

}  // namespace rowcast::sql
