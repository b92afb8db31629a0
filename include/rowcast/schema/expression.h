#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/base/server_version.h"

// The expressions in a table's definition, which the schema history does not keep.
namespace rowcast {

// A node of a parsed expression. An operator is a call too, as "+", "and", "is null", "in" or "+ day" for an
// interval. BETWEEN, CASE and the negated operators are spelled with simpler calls.
struct ExpressionNode {
  enum class Kind { kNull, kNumber, kString, kColumn, kCall };

  Kind kind = Kind::kNull;
  std::string text;  // A literal's value, a column's name, or a function's name in lower case.
  std::vector<ExpressionNode> operands;
};

struct Expression {
  std::string text;                    // It is as the server wrote it.
  std::vector<std::string> columns;    // These are all the quoted names in it.
  std::optional<ExpressionNode> tree;  // It is empty if the text has syntax that the nodes cannot hold.
};

// Reads an expression as SHOW CREATE TABLE prints it, in UTF-8.
Expression parse_expression(std::string_view text, const ServerVersion& server);

struct CheckConstraint {
  std::string name;
  Expression condition;
};

// What the text of SHOW CREATE TABLE says beyond a Table.
struct TableExtras {
  std::vector<CheckConstraint> checks;                       // These are the enforced ones.
  std::map<std::string, Expression> generations;             // They are listed by column.
  std::map<std::string, std::vector<Expression>> key_parts;  // They are listed by unique key.
  std::optional<std::uint64_t> next_id;                      // This is the AUTO_INCREMENT counter.
  bool is_partitioned = false;
};

// Throws Error if the text cannot be read.
TableExtras parse_table_extras(std::string_view definition, const ServerVersion& server);

}  // namespace rowcast
