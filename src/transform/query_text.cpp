#include "rowcast/transform/query_text.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// Whether `test(qualifier, name)` holds for anything in a statement that could be a name. Comments and
// strings count too, since where they end depends on the session's sql_mode.
template <typename Test>
bool any_name_in(std::string_view sql, const Test& test) {
  const auto is_in_word = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || (c & 0x80) != 0;
  };
  std::string_view last;
  for (std::size_t at = 0; at < sql.size();) {
    constexpr std::size_t kLongestName = 256;
    const std::string_view rest = sql.substr(at);
    if (rest.front() == '`' || rest.front() == '"') {
      const std::string_view ahead = rest.substr(1, kLongestName);
      if (test(last, ahead.substr(0, ahead.find(rest.front())))) return true;
    }
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_in_word));
    at += std::max<std::size_t>(word.size(), 1);
    if (word.empty()) continue;
    if (word.size() <= kLongestName && test(last, word)) return true;
    last = word;
  }
  return false;
}

// What such a statement reads may be a view, or a table in its session's database, which the binlog does not
// name.
bool may_read_other_tables(std::string_view sql) {
  const auto find_word = [&](std::initializer_list<std::string_view> words) {
    std::size_t at = std::string_view::npos;
    any_name_in(sql, [&](std::string_view /*qualifier*/, std::string_view name) {
      if (std::ranges::none_of(words,
                               [&](std::string_view word) { return equals_ignoring_case(name, word); }))
        return false;
      at = static_cast<std::size_t>(name.data() - sql.data());
      return true;
    });
    return at;
  };
  if (find_word({"select", "join"}) != std::string_view::npos) return true;
  // A comma before the first clause of an UPDATE or a DELETE stands between two tables.
  const std::size_t verb = find_word({"update", "delete"});
  return verb < find_word({"insert", "replace", "load"}) && sql.find(',', verb) < find_word({"set", "where"});
}

}  // namespace

// A trigger or a view writes tables that the text does not name, and a condition can hold values of a table
// that it only reads.
bool may_show_hidden(std::string_view query, std::span<const TableName> written, const Schema& schema,
                     const Filter& filter, const Transforms& transforms) {
  const auto hides_part_of = [&](const TableName& name, const Table* table) {
    return (table != nullptr ? transforms.hides_column_of(*table) : transforms.may_hide_column_of(name)) ||
           filter.hides_rows_of(name, table);
  };
  std::set<std::string> databases;
  std::set<std::string> excluded;
  for (const TableName& name : written) {
    if (hides_part_of(name, schema.find(name).get())) return true;
    databases.insert(name.database);
    if (!filter.may_include_rows(name)) excluded.insert(fold_case(name.table));
  }
  const bool hides_parts = transforms.hides_anything() || filter.has_column_rules();
  if (excluded.empty() && !hides_parts) return false;
  if (hides_parts && may_read_other_tables(query)) return true;
  const auto has_hidden_part = [&](std::string_view database, std::string_view name) {
    const auto table = schema.find({std::string(database), std::string(name)});
    return table && hides_part_of(table->name, table.get());
  };
  return any_name_in(query, [&](std::string_view qualifier, std::string_view name) {
    return excluded.contains(fold_case(name)) || has_hidden_part(qualifier, name) ||
           std::ranges::any_of(databases,
                               [&](const std::string& database) { return has_hidden_part(database, name); });
  });
}

}  // namespace rowcast
