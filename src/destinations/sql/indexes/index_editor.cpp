#include "index_editor.h"

#include <fmt/format.h>

namespace rowcast::sql {

std::vector<std::string> IndexEditor::first_values(const std::string& query) {
  std::vector<std::string> values;
  for (const auto& row : connection_.query(query)) values.push_back(row[0].value_or(""));
  return values;
}

Comments IndexEditor::differing(const Comments& wanted, const std::string& query) {
  Comments found;
  for (const auto& row : connection_.query(query)) {
    const auto comment = wanted.find(row[0].value_or(""));
    if (comment != wanted.end() && comment->second != row[1].value_or("")) found.insert(*comment);
  }
  return found;
}

std::string IndexEditor::column_list(std::span<const IndexPart> parts) const {
  std::vector<std::string> names;
  for (const IndexPart& part : parts)
    names.push_back(connection_.quote(part.target->name) + (part.descends ? " DESC" : ""));
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace rowcast::sql
