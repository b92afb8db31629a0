#include "table_cache.h"

#include <algorithm>
#include <set>

#include "rowcast/base/text.h"
#include "rowcast/mysql/binlog_gaps.h"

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

std::vector<std::size_t> published_generated_columns(const Table& table, const Filter& filter) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (column.generated && column.period_role == PeriodRole::kNone &&
        !filter.hides_column(table.name, column.name))
      found.push_back(i);
  }
  return found;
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

TableCache::Entry& TableCache::find(const TableMapHead& head, Bytes body) {
  const std::string_view key = as_text(head.definition);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
  const TableName name{std::string(head.database), std::string(head.table)};
  const bool wanted = filter_.may_include_rows(name);
  return entries_
      .emplace(key, Entry{name, std::string(as_text(body)), wanted, filter_.is_state_database(head.database)})
      .first->second;
}

void TableCache::refresh(Entry& entry, ServerVersion server, const Place& place) {
  const Table* const compiled = entry.target ? entry.target->plan->table.get() : nullptr;
  if (compiled == nullptr || schema_.schema().find(compiled->name).get() != compiled) {
    const TableMap map = read_table_map(as_bytes(entry.body), server);
    auto plan = compile_plan(map, schema_.resolve(map, place));
    entry.target = std::make_shared<Target>(
        Target{plan, filter_.compile(*plan), producer_.open_table(transforms_.project(plan))});
    if (may_omit_generated_columns(server))
      entry.target->omissible_columns = published_generated_columns(*plan->table, filter_);
    entry.has_unconfirmed_labels = plan->table->has_unconfirmed_labels();
  }
  entry.generation = schema_.generation();
}

void TableCache::confirm_labels(Entry& entry, const Event& rows, const Place& place) {
  schema_.confirm_labels(*entry.target->plan, rows, place);
  if (!is_current(entry)) refresh(entry, place.version, place);
}

// A trigger or a view writes tables that the text does not name, and a condition can hold values of a table
// that it only reads.
bool TableCache::may_show_hidden(std::string_view query, const std::vector<const Entry*>& written) const {
  const Schema& schema = schema_.schema();
  std::set<std::string> databases;
  std::set<std::string> excluded;
  for (const Entry* entry : written) {
    if (filter_.hides_part_of(entry->name, schema.find(entry->name).get())) return true;
    databases.insert(entry->name.database);
    if (!entry->wanted) excluded.insert(fold_case(entry->name.table));
  }
  if (excluded.empty() && !filter_.may_hide_parts()) return false;
  if (filter_.may_hide_parts() && may_read_other_tables(query)) return true;
  const auto has_hidden_part = [&](std::string_view database, std::string_view name) {
    const auto table = schema.find({std::string(database), std::string(name)});
    return table && filter_.hides_part_of(table->name, table.get());
  };
  return any_name_in(query, [&](std::string_view qualifier, std::string_view name) {
    return excluded.contains(fold_case(name)) || has_hidden_part(qualifier, name) ||
           std::ranges::any_of(databases,
                               [&](const std::string& database) { return has_hidden_part(database, name); });
  });
}

void TableCache::trim() {
  if (entries_.size() <= trim_above_) return;
  const std::size_t tables =
      schema_.schema().table_count();  // Walks the schema, so not for each transaction.
  if (entries_.size() > tables) entries_.clear();
  trim_above_ = tables + kSpareEntries;
}

}  // namespace rowcast
