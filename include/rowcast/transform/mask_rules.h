#pragma once
#include <span>
#include <vector>

#include "rowcast/row/filter.h"
#include "rowcast/row/pattern.h"
#include "rowcast/schema/statement.h"
#include "rowcast/transform/column_mask.h"

namespace rowcast {

// The option `mask`. Names match in any letter case, and a table's rules also hold for the shadow tables of
// an online schema change. Each require_ method throws Undeliverable where a clear value could get out.
class MaskRules {
 public:
  // Throws Error for a mistake in the rules.
  MaskRules(std::string_view rules, const std::string& secret);

  [[nodiscard]] bool empty() const { return rules_.empty(); }
  // Returns null for a column that no rule matches.
  [[nodiscard]] const ColumnMask* find(const TableName& table, std::string_view column) const;
  // Whether some rule applies to the table, whatever its columns are called.
  [[nodiscard]] bool may_cover(const TableName& table) const;
  [[nodiscard]] bool masks_column_of(const Table& table) const;
  [[nodiscard]] Table applied_to(Table table) const;

  // The table's columns must have names, its key must stay one, and no column may be computed from a masked
  // one.
  void require_maskable(const Table& table) const;
  // Each rule that spells out the table's name must match one of its columns.
  void require_matches(const Table& table) const;
  // Each rule that spells out a table must name one of these.
  void require_tables(std::span<const TableName> tables, const Filter& filter) const;
  // A masked column must keep its mask under its new name.
  void require_following(const DdlChange& change, const Filter& filter) const;

 private:
  class Name {
   public:
    explicit Name(const Pattern& pattern);
    [[nodiscard]] bool matches(std::string_view name) const;
    [[nodiscard]] const Pattern& pattern() const { return pattern_; }

   private:
    Pattern pattern_;
    std::optional<Pattern> in_any_case_;
  };
  struct Rule {
    Name database;
    Name table;
    Name column;
    ColumnMask mask;
    std::string text;

    [[nodiscard]] bool covers(const TableName& name) const;
    [[nodiscard]] bool names(const TableName& name) const;
  };

  std::vector<Rule> rules_;
};

}  // namespace rowcast
