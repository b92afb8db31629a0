#include "rowcast/transform/table_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/text.h"
#include "rowcast/binlog/position.h"

namespace rowcast {
namespace {

// With two names of 64 characters, this leaves 70 for the client_id.
constexpr std::uint32_t kShardIdCharacters = 200;

bool matches_in_any_case(const Pattern& pattern, std::string_view name) {
  const std::optional<std::string>& text = pattern.text();
  return pattern.matches(name) || (text && fold_case(*text) == fold_case(name));
}

// Returns the number of the group that the template names at that place, or 0.
std::size_t group_at(const NameTemplate& name, std::size_t at) {
  if (name.is_literal || name.text[at] != '$') return 0;
  return parse_integer<std::size_t>(std::string_view(name.text).substr(at + 1, 1)).value_or(0);
}

std::size_t highest_group(const NameTemplate& name) {
  std::size_t highest = 0;
  for (std::size_t at = 0; at < name.text.size(); ++at) highest = std::max(highest, group_at(name, at));
  return highest;
}

std::string filled(const NameTemplate& name, const std::string& old, const std::vector<std::string>& groups) {
  if (name.is_literal) return name.text;
  std::string text;
  for (std::size_t at = 0; at < name.text.size(); ++at) {
    if (const std::size_t group = group_at(name, at); group > 0) {
      text += groups.at(group - 1);
      ++at;
    } else {
      name.text[at] == '*' ? text += old : text += name.text[at];
    }
  }
  return text;
}

bool is_fixed(const NameTemplate& name) {
  return name.is_literal || (highest_group(name) == 0 && name.text.find('*') == std::string::npos);
}

std::string removal_head(const TableName& merged) {
  return fmt::format("DELETE FROM {} WHERE {} = ", merged.quoted(), quote_identifier(kSourceColumn));
}

}  // namespace

TableNames::TableNames(std::string_view renames, std::string_view merges, std::string client_id)
    : client_id_(std::move(client_id)) {
  const auto add = [&](std::string_view text, std::string_view option, std::string_view example) {
    for (TableAssignment& rule : parse_table_assignments(text, option, example)) {
      const std::size_t wanted = std::max(highest_group(rule.new_database), highest_group(rule.new_table));
      if (wanted > rule.database.group_count() + rule.table.group_count()) {
        throw Error(
            "{} has \"{}\", whose left side has no group {}. Put parentheses around that part of a regex.",
            option, rule.text, wanted);
      }
      rules_.push_back({std::move(rule), option == "merge"});
    }
  };
  add(merges, "merge", "/^shard_/.orders = shop.orders");
  add(renames, "rename", "shop.users = crm.customers, shop./^tbl_(.*)/ = *.$1");
  const auto exactness = [](const Rule& rule) {
    return std::pair(rule.names.table.is_exact(), rule.names.database.is_exact());
  };
  std::stable_sort(rules_.begin(), rules_.end(),
                   [&](const Rule& a, const Rule& b) { return exactness(a) > exactness(b); });
}

bool TableNames::has_merges() const { return std::ranges::any_of(rules_, &Rule::merges); }

const TableNames::Rule* TableNames::rule_for(const TableName& source) const {
  const auto found = std::ranges::find_if(rules_, [&](const Rule& rule) {
    return !source.table.empty() && matches_in_any_case(rule.names.database, source.database) &&
           matches_in_any_case(rule.names.table, source.table);
  });
  return found == rules_.end() ? nullptr : &*found;
}

// A consumer may drop the database, so it must be one that no other's tables go to.
std::string TableNames::database_of(const std::string& source) const {
  for (const auto& [rule, merges] : rules_) {
    if (merges || !rule.table.is_anything() || !matches_in_any_case(rule.database, source)) continue;
    std::string name = filled(rule.new_database, source, rule.database.groups(source));
    const auto leads_there = [&](const Rule& other) { return other.names.new_database.text == name; };
    const bool is_shared = (is_fixed(rule.new_database) && !rule.database.is_exact()) ||
                           std::ranges::count_if(rules_, leads_there) > 1;
    if (!is_shared && !name.empty()) return name;
    break;
  }
  return source;
}

TableName TableNames::of(const TableName& source) const {
  if (source.table.empty()) return {source.database.empty() ? "" : database_of(source.database), ""};
  const Rule* const found = rule_for(source);
  if (found == nullptr) return source;
  const TableAssignment& rule = found->names;
  std::vector<std::string> groups = rule.database.groups(source.database);
  std::ranges::move(rule.table.groups(source.table), std::back_inserter(groups));
  TableName name{filled(rule.new_database, source.database, groups),
                 filled(rule.new_table, source.table, groups)};
  if (name.table.empty() || (name.database.empty() && !source.database.empty()))
    throw Error("The rule \"{}\" gives {} an empty name. Correct the rule.", rule.text, source.quoted());
  return name;
}

bool TableNames::is_shard(const TableName& source) const {
  const Rule* const rule = rule_for(source);
  return rule != nullptr && rule->merges;
}

std::string TableNames::shard_id(const TableName& shard) const {
  std::string id = fmt::format("{}/{}.{}", client_id_, shard.database, shard.table);
  if (first_characters(id, kShardIdCharacters).size() == id.size()) return id;
  throw Error("{} would be \"{}\", and can have {} characters. Choose a shorter client_id.", kSourceColumn,
              id, kShardIdCharacters);
}

Table TableNames::with_source_column(Table table) const {
  if (table.columns.empty() || !is_shard(table.name)) return table;
  if (table.find_column_in_any_case(kSourceColumn)) {
    throw Undeliverable("{} has a column {}, which merge would add to it. Leave the table out of that rule.",
                        table.name.quoted(), kSourceColumn);
  }
  table.columns.push_back({.name = std::string(kSourceColumn),
                           .type = ColumnType::kVarChar,
                           .length = kShardIdCharacters,
                           .charset = &Charset::utf8mb4(),
                           .nullable = false,
                           .collation = "utf8mb4_bin"});
  for (Key& key : table.keys) {
    if (key.kind == KeyKind::kIndex) continue;
    key.columns.emplace(key.columns.begin(), kSourceColumn);
    if (!key.prefixes.empty()) key.prefixes.insert(key.prefixes.begin(), 0);
    if (!key.descending.empty()) key.descending.insert(key.descending.begin(), false);
  }
  return table;
}

std::string TableNames::statement(std::string sql, const StatementContext& context) const {
  if (empty()) return sql;
  return with_new_names(sql, context,
                        [&](const TableName& name) { return is_shard(name) ? name : of(name); });
}

void DistinctNames::claim(const TableName& table, const Schema* schema) {
  if (!filter_.may_copy(table)) return;
  const auto claim = claims_.try_emplace(names_.of(table), table).first;
  const TableName other = std::exchange(claim->second, table);
  const bool is_gone =
      schema != nullptr && (!schema->find(other) || schema->key_of(other) == schema->key_of(table));
  if (other == table || is_gone || (names_.is_shard(other) && names_.is_shard(table))) return;
  claim->second = other;
  throw Undeliverable(
      "{} and {} would both be published as {}. To put their rows into one table, let a rule of merge match "
      "both. Otherwise rename or exclude one.",
      other.quoted(), table.quoted(), claim->first.quoted());
}

void DistinctNames::require(std::span<const TableName> tables) {
  if (names_.empty()) return;
  for (const TableName& table : tables) claim(table, nullptr);
}

void DistinctNames::require(const TableName& table, const Schema& schema) {
  if (names_.empty()) return;
  if (!std::exchange(has_read_schema_, true)) require(schema.table_names());
  claim(table, &schema);
}

std::string shard_removal(const TableName& merged, std::string_view shard_id) {
  return removal_head(merged) + quote_string(shard_id);
}

std::optional<std::string> shard_in_removal(const TableName& merged, std::string_view sql) {
  const std::string head = removal_head(merged) + '\'';
  if (!sql.starts_with(head)) return std::nullopt;
  std::string id;
  for (std::size_t at = head.size(); at + 1 < sql.size(); ++at)
    id += sql[sql[at] == '\'' || sql[at] == '\\' ? ++at : at];
  return id;
}

}  // namespace rowcast
