#pragma once
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "rowcast/destinations/sql/dialect.h"
#include "rowcast/schema/expression.h"

// What a copy's tables lack for an application, and the statements that add it.
namespace rowcast::sql {

// A column of the source, and the one that holds its values in the copy.
struct ColumnPair {
  const Column* source = nullptr;
  const Column* target = nullptr;
  bool is_hashed = false;

  // Whether the source takes values that differ only in letter case for one.
  [[nodiscard]] bool ignores_case() const {
    return !is_hashed && is_text(source->type) && source->collation.ends_with("_ci");
  }
};

// Each rule's `name` is free in its database, and leaves room for a suffix. Expressions are in the target's
// SQL, and are empty where there is none.
struct ColumnRule {
  ColumnPair column;
  std::string name;
  bool is_required = false;
  bool is_in_key = false;   // A primary, unique or foreign key has it.
  bool keeps_case = false;  // The target would take two values of the primary key for one if it ignored case.
  std::optional<std::uint64_t> next_id;  // The source's counter. The column's values may be higher.
  std::string constant_default;
  std::string computed_default;
  std::string on_update;
  std::string generation;
};

struct KeyPart {
  ColumnPair column;
  std::uint32_t prefix = 0;
};

struct UniqueRule {
  std::string name;
  std::string source_name;
  std::vector<KeyPart> parts;
  std::vector<std::string> expressions;

  [[nodiscard]] bool has_whole_columns() const;
  [[nodiscard]] bool ignores_case() const;
  // Returns the names of its columns in the copy.
  [[nodiscard]] std::vector<std::string> columns() const;
};

struct CheckRule {
  std::string name;
  std::string subject;
  std::string condition;
};

struct ForeignKeyRule {
  std::string name;
  const ForeignKey* source = nullptr;
  std::vector<std::string> columns;  // These names and the parent's are those in the copy.
  TableName parent;
  std::vector<std::string> parent_columns;
};

// All that one table is to have. The copy's rows obey it, and the table may have some of it already.
struct TableRules {
  std::string name;
  const Table* target = nullptr;
  std::vector<ColumnRule> columns;
  std::vector<UniqueRule> unique_keys;
  std::vector<CheckRule> checks;
  std::vector<ForeignKeyRule> foreign_keys;
};

// Statements that take effect together or not at all.
struct ConstraintStep {
  // If the target refuses an essential step, the table is of no use to an application.
  enum class Need { kEssential, kOptional };

  std::string subject;  // It says what the step adds, as in "the unique key `email`".
  std::vector<std::string> statements;
  Need need = Need::kOptional;
};

struct ConstraintTraits {
  std::vector<std::string> session_setup;  // The steps depend on these statements.
  std::string_view client;                 // This command runs a script, and stops at an error.
  bool has_labels = false;                 // An ENUM keeps its type in the copy.
  bool refers_to_any_index = false;        // A foreign key's parent needs no unique key.
  bool generates_keys = true;              // A generated column may be part of the primary key.
};

// Writes one dialect's constraints. It borrows the dialect, through which it reads the target's catalogue and
// changes nothing. It makes no step for what a table has already.
class ConstraintWriter {
 public:
  // A generated column's expression reads the row under this alias.
  static constexpr std::string_view kRowAlias = "new";
  enum class Use { kDefault, kGeneration };
  using Columns = std::span<const ColumnPair>;
  using Steps = std::vector<ConstraintStep>;

  ConstraintWriter(Dialect& dialect, ConstraintTraits traits)
      : dialect_(dialect), traits_(std::move(traits)) {}
  virtual ~ConstraintWriter() = default;

  [[nodiscard]] const ConstraintTraits& traits() const { return traits_; }
  // Returns once no statement of a killed cutover is running any more.
  virtual void await_earlier_run() {}

  // These return nothing if the target has no equivalent.
  [[nodiscard]] std::optional<std::string> constant_default(const ColumnPair& column) const;
  [[nodiscard]] virtual std::optional<std::string> condition(const Expression& expression,
                                                             Columns columns) = 0;
  [[nodiscard]] virtual std::optional<std::string> key_expression(const Expression& expression,
                                                                  Columns columns) = 0;
  [[nodiscard]] virtual std::optional<std::string> value(const Expression& expression, Use use,
                                                         const ColumnPair& destination, Columns columns) = 0;

  // Returns a test for the rows whose value would change if the column were generated.
  [[nodiscard]] virtual std::string differs_from(const Column& target,
                                                 const std::string& generation) const = 0;
  // These return an expression that is equal in two rows exactly if the new key takes them for equal.
  [[nodiscard]] virtual std::string in_unique_key(const KeyPart& part) = 0;
  [[nodiscard]] virtual std::string in_foreign_key(const ColumnPair& column) {
    return in_unique_key({column});
  }
  // Returns why the target cannot number that column from `next_id` on, or nothing if it can.
  [[nodiscard]] virtual std::string obstacle_to_ids(const Table& /*target*/, const Column& /*column*/,
                                                    std::uint64_t /*next_id*/) {
    return "";
  }

  // Returns the statements that give a table one of the source's indexes that are not unique, which are none
  // if it has that already. Returns nothing if the target has no index of that type.
  [[nodiscard]] std::optional<std::vector<std::string>> missing_index(const Table& source, const Key& key,
                                                                      const Table& target, Columns columns);

  // All tables get their own steps before any gets those for its foreign keys.
  [[nodiscard]] virtual Steps table_steps(const TableRules& rules) = 0;
  [[nodiscard]] virtual Steps foreign_key_steps(const TableRules& rules) = 0;

 protected:
  [[nodiscard]] virtual std::string constant(const Value& value, const Column& target) const {
    return dialect_.literal(value, target);
  }
  [[nodiscard]] std::string text(std::string_view value) const {
    return dialect_.literal({Value::Kind::kText, value});
  }
  [[nodiscard]] std::string quoted_list(const std::vector<std::string>& names) const;
  // These return the clause of standard SQL, from CONSTRAINT on.
  [[nodiscard]] std::string clause_of(const CheckRule& check) const;
  [[nodiscard]] std::string clause_of(const ForeignKeyRule& key) const;
  // Returns a step of ALTER TABLE for each check, or each foreign key, whose name is not among the present.
  [[nodiscard]] Steps added_checks(const TableRules& rules, const std::vector<std::string>& present) const;
  [[nodiscard]] Steps added_foreign_keys(const TableRules& rules,
                                         const std::vector<std::string>& present) const;
  [[nodiscard]] std::string alter(const TableRules& rules, const std::vector<std::string>& changes) const;
  // Returns the first column of a query's rows.
  [[nodiscard]] std::vector<std::string> names_from(const std::string& query);

  Dialect& dialect_;

 private:
  ConstraintTraits traits_;
  std::set<TableName> planned_indexes_;
};

// Finds the column that holds the values of the source's column as they are, or returns null.
const ColumnPair* find_plain_column(ConstraintWriter::Columns columns, std::string_view source_name);

// These name a rule for a person.
std::string subject_of(const UniqueRule& key);
std::string subject_of(const ForeignKey& key);

}  // namespace rowcast::sql
