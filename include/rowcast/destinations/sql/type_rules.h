#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/row/pattern.h"
#include "rowcast/schema/table.h"

namespace rowcast::sql {

struct TypeRule {
  std::string text;         // This is the whole rule as it was written, for messages.
  std::string target_type;  // This is its right side.
  // A rule for columns has three patterns: the database, the table and the column.
  std::vector<Pattern> names;
  // A rule for a type has these. A size or a sign that it does not give matches any.
  std::optional<Column> source_type;
  std::optional<bool> lacks_sign;

  [[nodiscard]] bool matches(const TableName& table, const Column& column) const;
};

// The option sql_types.
class TypeRules {
 public:
  TypeRules() = default;
  // Throws Error for a rule that cannot be read.
  explicit TypeRules(std::string_view text);

  // Returns the most specific rule that matches, the last of equals, or null.
  [[nodiscard]] const TypeRule* find(const TableName& table, const Column& column) const;
  [[nodiscard]] const std::vector<TypeRule>& all() const { return rules_; }

 private:
  std::vector<TypeRule> rules_;
};

}  // namespace rowcast::sql
