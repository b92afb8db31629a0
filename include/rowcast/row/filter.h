#pragma once
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "rowcast/row/row_map.h"

namespace rowcast {

struct FilterRule;

// The column rules that bear on one table, bound to its columns. It is for one thread at a time.
class RowFilter {
 public:
  virtual ~RowFilter() = default;
  // Throws Undeliverable if that depends on a column that the row lacks.
  [[nodiscard]] virtual bool includes(const RowMap& row) = 0;
  // Gives no answer where includes() would throw.
  [[nodiscard]] virtual std::optional<bool> test(const RowMap& row) { return includes(row); }
  // Whether the image has a column that a rule tests.
  [[nodiscard]] virtual bool tests_any_of(std::span<const Cell> /*image*/) const { return false; }
};

// Whether its columns are only numbered, as table_from_map() leaves them without logged names.
[[nodiscard]] bool lacks_column_names(const Table& table);
// Throws Undeliverable, for such a table and an option that needs the names.
[[noreturn]] void fail_without_column_names(const TableName& table);

// Maxwell's filter language. Everything but the server's own databases starts included, and the last matching
// rule wins. Any test may throw Error, if a regex is too costly for the name or value at hand.
class Filter {
 public:
  // Throws Error with the place of the mistake and an example.
  explicit Filter(std::string_view rules = {});

  // Of that database, only the inserts into its table `bootstrap` pass, whatever the rules.
  void hide_state(std::string database) { state_database_ = std::move(database); }

  // Lets only those tables and databases on to the rules, and nothing of the state database.
  void narrow(std::function<bool(const TableName&)> admits) {
    admits_ = std::move(admits);
    passes_requests_ = false;
  }

  // Lets the server's own databases start included, like any other.
  void admit_server_databases() { admits_server_databases_ = true; }
  // Notes a database that a list behind narrow() asks for by name.
  void note_named(std::string database) { named_elsewhere_.push_back(std::move(database)); }

  [[nodiscard]] bool is_state_database(std::string_view database) const {
    return !state_database_.empty() && database == state_database_;
  }

  // Judges by table rules alone, the blacklist included. A database has an empty table name.
  [[nodiscard]] bool includes(const TableName& name) const;
  // Whether any row can pass: a column rule can readmit rows of an excluded table.
  [[nodiscard]] bool may_include_rows(const TableName& name) const;
  // Whether the table belongs in a snapshot or a copy: its rows can pass, and it is not part of the state.
  [[nodiscard]] bool may_copy(const TableName& name) const;
  [[nodiscard]] bool blacklists(const TableName& name) const;

  // Whether it is in one of the server's own databases and no rule brings it in. No request overrides that.
  [[nodiscard]] bool withholds(const TableName& name) const;
  // False only if no row of any table in it can pass.
  [[nodiscard]] bool may_include_database(const std::string& database) const;
  // Returns the databases that an include spells out and whose rows can pass.
  [[nodiscard]] std::vector<std::string> named_databases() const;

  // Call it for a server that keeps every name in lower case. Throws Error for a rule that could match
  // nothing there.
  void require_lower_case_names() const;

  [[nodiscard]] bool has_column_rules() const;
  // Whether a column rule hides some of a table's rows. `table` is null if its columns are unknown.
  [[nodiscard]] bool hides_rows_of(const TableName& name, const Table* table) const;
  // Whether a column rule reads that column of the table.
  [[nodiscard]] bool tests_column(const Table& table, std::size_t column) const;
  // Returns a text that changes with the rules that choose among a table's rows. It is empty if all pass.
  [[nodiscard]] std::string column_rules_of(const TableName& name) const;

  // Returns null if every row passes. For an excluded table, which only a request reads, its column rules
  // alone count. Throws Undeliverable if the names of its columns are unknown, and what is to be hidden
  // depends on them.
  [[nodiscard]] std::unique_ptr<RowFilter> compile(const Plan& plan) const;

 private:
  struct Verdict;

  [[nodiscard]] bool needs_naming(std::string_view database) const;
  [[nodiscard]] Verdict judge(const TableName& name) const;

  std::shared_ptr<const std::vector<FilterRule>> rules_;
  std::string state_database_;
  std::function<bool(const TableName&)> admits_ = [](const TableName&) { return true; };
  bool passes_requests_ = true;
  bool admits_server_databases_ = false;
  std::vector<std::string> named_elsewhere_;
};

}  // namespace rowcast
