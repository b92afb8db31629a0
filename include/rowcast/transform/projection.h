#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/row/plan.h"
#include "rowcast/transform/column_action.h"
#include "rowcast/transform/mask_rules.h"
#include "rowcast/transform/name_patterns.h"
#include "rowcast/transform/table_names.h"

namespace rowcast {

// Rules that match DATABASE.TABLE.COLUMN, and leave keys readable. Debezium's column.* properties set them.
struct ValueRules {
  struct MaskRule {
    NamePatterns columns;
    Mask mask;
  };

  NameLists columns;
  std::vector<MaskRule> masks;

  [[nodiscard]] bool empty() const { return columns.empty() && masks.empty(); }
};

struct TransformConfig {
  std::string exclude_columns;
  ValueRules value_rules;
  bool encrypts_rows = false;  // A key would give away what the format encrypts, so it is hashed.
  bool clear_keys = false;     // No column is hashed in a key.
  std::string key_secret;      // It is empty if the user has given none.
  std::string masks;
  std::string renames;
  std::string merges;
  std::string client_id;
};

struct Projection;

// The rules that decide what is published of each table. No output applies such a rule by itself. Copies are
// cheap and share the rules, and any thread may use them. A test throws Error if a regex is too costly.
class Transforms {
 public:
  // Throws Error for an entry of an option that could never work as it is meant.
  explicit Transforms(TransformConfig config);
  // Publishes everything as it is.
  Transforms();

  // Throws Undeliverable if a rule cannot be honoured for this table.
  [[nodiscard]] std::shared_ptr<const Projection> project(std::shared_ptr<const Plan> plan) const;
  // This is what project() does with each column. It serves those who have a definition but no rows.
  [[nodiscard]] ColumnAction action_of(const TableName& table, std::string_view column) const;

  // Tests the rules against all the tables that the source has. Throws Error.
  void require_fit(std::span<const TableName> tables, const Filter& filter) const;
  // Does so with their columns too.
  void require_fit(const Schema& schema, const Filter& filter) const;

  [[nodiscard]] const MaskRules& masks() const;
  [[nodiscard]] const TableNames& names() const;
  // Whether there is any mask, rename or merge.
  [[nodiscard]] bool has_table_rules() const { return !masks().empty() || !names().empty(); }
  [[nodiscard]] bool hides_anything() const;
  [[nodiscard]] bool hides_column_of(const Table& table) const;
  // Whether a table whose columns are unknown could have a hidden one.
  [[nodiscard]] bool may_hide_column_of(const TableName& table) const;

  [[nodiscard]] const std::string& key_secret() const;
  [[nodiscard]] bool has_key_secret() const { return !key_secret().empty(); }
  // Returns what stands for a value's text in a key. It needs the secret.
  [[nodiscard]] std::string key_hash(std::string_view text) const;

 private:
  struct Rules;

  std::shared_ptr<const Rules> rules_;
};

// What the transforms make of one definition of a table. It never changes, so threads share it.
struct Projection {
  std::shared_ptr<const Plan> plan;
  TableName name;                     // The name under which its rows are published.
  std::vector<ColumnAction> columns;  // There is one for each of the table's columns.
  // The columns that are published as they are. An output that cannot mask takes just these.
  std::vector<std::size_t> kept_columns;
  Transforms transforms;

  [[nodiscard]] const Table& table() const { return *plan->table; }
};

}  // namespace rowcast
