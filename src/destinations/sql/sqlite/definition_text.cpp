#include "definition_text.h"

#include <algorithm>

namespace rowcast::sql {

std::size_t end_of_sqlite_type(SqlTokens column) {
  constexpr std::string_view kConstraints[] = {"CONSTRAINT", "PRIMARY",    "NOT",       "NULL", "UNIQUE",
                                               "CHECK",      "REFERENCES", "GENERATED", "AS",   "DEFAULT"};
  std::size_t end = 1;
  while (end < column.size() &&
         std::ranges::none_of(kConstraints, [&](std::string_view word) { return column[end].is(word); }))
    ++end;
  return end;
}

std::size_t find_primary(SqlTokens element) {
  return std::ranges::find_if(element, [](const SqlToken& token) { return token.is("PRIMARY"); }) -
         element.begin();
}

std::string without_primary_key(SqlTokens constraints) {
  const std::size_t first = find_primary(constraints);
  std::size_t end = std::min(first + 2, constraints.size());
  while (end < constraints.size() &&
         (constraints[end].is("ASC") || constraints[end].is("DESC") || constraints[end].is("AUTOINCREMENT")))
    ++end;
  return text_of(constraints.first(first)) + ' ' + text_of(constraints.subspan(end));
}

}  // namespace rowcast::sql
