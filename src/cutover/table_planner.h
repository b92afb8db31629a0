#pragma once
#include "rowcast/destinations/sql/constraints.h"
#include "rowcast/destinations/sql/copy.h"
#include "rule_names.h"
#include "source_survey.h"

namespace rowcast {

// What the planners of all tables share.
struct PlanningContext {
  const sql::CopyConfig& config;
  ServerVersion server;
  sql::Dialect& dialect;
  sql::ConstraintWriter& writer;
  Omissions& omissions;
  RuleNames names;
};

// Works out the rules of one table. A rule that does not translate, or that the copy's rows break, becomes an
// omission. It only reads the copy. The rules borrow from it and from the source's table.
class TablePlanner {
 public:
  TablePlanner(PlanningContext& context, const SourceTable& source,
               std::shared_ptr<const sql::TargetTable> target);
  TablePlanner(const TablePlanner&) = delete;
  TablePlanner& operator=(const TablePlanner&) = delete;

  // `parent` is null if the copy lacks it.
  void add_foreign_key(const ForeignKey& key, TablePlanner* parent);

  [[nodiscard]] const Table& source() const { return source_.table; }
  [[nodiscard]] const sql::TableRules& rules() const { return rules_; }
  [[nodiscard]] const sql::ConstraintWriter::Steps& index_steps() const { return index_steps_; }

 private:
  using Use = sql::ConstraintWriter::Use;

  void pair_columns();
  void add_column_rules();
  [[nodiscard]] std::vector<std::uint64_t> count_nulls();
  void add_counter(sql::ColumnRule& rule);
  void add_default(sql::ColumnRule& rule);
  void add_generation(sql::ColumnRule& rule);
  void add_labels(const sql::ColumnPair& column);
  void add_index(const Key& key);
  void add_unique_key(const Key& key);
  void add_check(const CheckConstraint& check);
  void keep_if_obeyed(sql::CheckRule check);

  [[nodiscard]] std::optional<std::vector<sql::ColumnPair>> find_columns(
      const std::vector<std::string>& names) const;
  [[nodiscard]] bool has_unique_key_on(std::vector<std::string> columns) const;
  void mark(const std::vector<sql::ColumnPair>& columns, bool sql::ColumnRule::*flag);
  [[nodiscard]] std::string untranslated(const Expression& expression) const;
  // Runs a count of the rows that break a rule. Unless that is 0, it notes the omission and returns false.
  bool has_none(const std::string& subject, const std::string& from, std::string_view what);
  void omit(std::string subject, std::string reason = "");

  PlanningContext& context_;
  const SourceTable& source_;
  std::shared_ptr<const sql::TargetTable> target_;
  std::string table_;  // This is the copy's name, qualified.
  std::vector<sql::ColumnPair> columns_;
  sql::TableRules rules_;
  sql::ConstraintWriter::Steps index_steps_;
};

}  // namespace rowcast
