#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reads the DDL that a target has stored, as far as is needed to edit it and keep the rest as it is.
namespace rowcast::sql {

struct SqlToken {
  std::string_view text;
  std::string name;  // A word or a quoted name has this, without its quotes.
  int depth = 0;     // It lies inside this many parentheses. They count as outside themselves.

  // Whether it is that word or sign, in any letter case and not in quotes.
  [[nodiscard]] bool is(std::string_view word) const;
};

using SqlTokens = std::span<const SqlToken>;

enum class Quoting { kDoubledQuotes, kBackslashes };

// The tokens borrow from `sql`.
std::vector<SqlToken> tokens_of(std::string_view sql, Quoting quoting);
// Returns the text from the first token to the last.
std::string text_of(SqlTokens tokens);
// Whether a token is that name, in any letter case, and is not called as a function.
bool mentions(SqlTokens tokens, std::string_view name);

// A CREATE TABLE statement.
struct TableText {
  explicit TableText(SqlTokens statement);

  std::vector<SqlTokens> elements;  // These stand between the parentheses, and the columns come first.
  SqlTokens tail;
};

}  // namespace rowcast::sql
