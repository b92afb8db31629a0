#pragma once
#include "../types/folding.h"
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// A domain over varchar whose = and <> compare as one of the source's collations does. A collation on the
// column itself would break LIKE and regexes, and could merge keys. Here those, and indexes, still see bytes.
class FoldingDomain {
 public:
  explicit FoldingDomain(const Column& source);

  // It is qualified, and it names the domain's collation and functions too.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool exists(Dialect& connection) const;
  [[nodiscard]] static bool can_be_made(Dialect& connection);
  [[nodiscard]] std::vector<std::string> creation() const;
  // Returns the statement that folded() depends on, if any. It may run twice.
  [[nodiscard]] std::string collation_creation() const;
  // Returns what the operators compare, which an index must have in order to serve them.
  [[nodiscard]] std::string folded(const std::string& operand) const;

 private:
  [[nodiscard]] bool has_own_collation() const { return !folding_.language.empty(); }

  Folding folding_;
  std::string name_;
};

[[nodiscard]] bool is_folding_domain(const Column& target);
// The catalogue leaves out a schema that is in the search path.
[[nodiscard]] std::string with_domain_schema(std::string_view type);

}  // namespace rowcast::sql
