#pragma once
#include <map>
#include <optional>
#include <set>
#include <string>

#include "../tracking/logged_statement.h"
#include "../tracking/schema_tracker.h"
#include "rowcast/schema/stored_code.h"

namespace rowcast {

// A statement that is logged without its rows can change tables that it does not name, through a trigger, a
// view or a routine. This learns of those from the binlog and, only when such a statement comes, from the
// server.
class IndirectWrites {
 public:
  // How a statement may have changed a captured table.
  struct Path {
    std::string what;         // Follows "The statement".
    std::string way_to_tell;  // A sentence, if rowcast only lacks the means to rule it out.
  };

  // `source` is null when reading files.
  IndirectWrites(const Filter& filter, const Schema& schema, Source* source)
      : filter_(filter), schema_(schema), source_(source) {}

  // Takes every statement in order, and what each DDL statement did.
  void follow(const LoggedStatement& statement);
  void follow(const DdlChange& change);

  // `written` are the tables that the statement names. Empty if no captured table can have changed.
  [[nodiscard]] std::optional<Path> find(const LoggedStatement& statement, std::vector<TableName> written,
                                         const Place& place);

 private:
  using CodeKind = StoredCodeChange::Kind;
  using CodeName = std::pair<CodeKind, TableName>;
  struct Code {
    CodeName name;
    CodeReach reach;
  };
  // What a write or a call sets off: a table's triggers and a view's query, or a routine's body.
  using CodeByCause = std::map<TableName, std::vector<Code>>;

  [[nodiscard]] CodeName code_name(CodeKind kind, const TableName& name) const;
  void add(const StoredCodeChange& change);
  void remove(const CodeName& name);

  void read_catalogue(const std::string& database, const Place& place);
  void read_later_removals(const Place& place);
  [[nodiscard]] bool is_removed_later(const CodeName& name, const Place& place) const;
  [[nodiscard]] std::optional<Path> find_doubt(const TableName& table, const Place& place) const;

  const Filter& filter_;
  const Schema& schema_;
  Source* source_;

  CodeByCause of_writes_;
  CodeByCause of_calls_;
  std::map<CodeName, TableName> causes_;
  std::set<CodeName> created_code_;     // In the binlog that has been followed.
  std::set<TableName> created_tables_;  // In that binlog too, which therefore has shown all their triggers.
  std::map<std::string, bool> sees_triggers_;  // For each database whose catalogue has been read.

  // The catalogue is of today, so it lacks what is dropped or replaced in the binlog ahead. A table counts as
  // a view here, since the two share their names.
  std::map<CodeName, Coordinates> last_removals_;
  std::optional<Position> read_ahead_until_;
};

}  // namespace rowcast
