#include "declared_columns.h"

#include <nlohmann/json.hpp>

namespace rowcast {
namespace {

std::string columns_entry_of(const TableName& name) { return "columns:" + name.quoted(); }

}  // namespace

std::set<std::string>& DeclaredColumns::names_of(const TableName& table) {
  if (const auto found = names_.find(table); found != names_.end()) return found->second;
  std::set<std::string> names;
  if (const std::string stored = copy_.metadata().read(columns_entry_of(table)); !stored.empty())
    nlohmann::json::parse(stored).get_to(names);
  return names_[table] = std::move(names);
}

void DeclaredColumns::declare(const Table& source) {
  std::set<std::string>& names = names_[source.name] = {};
  for (const Column& column : source.columns)
    names.insert(fold_case(copy_.session().dialect().column_name(column.name)));
  unsaved_.insert(source.name);
}

void DeclaredColumns::learn_from(const Table& sent) {
  std::set<std::string>& names = names_of(sent.name);
  if (names.empty()) return;
  for (const Column& column : sent.columns) {
    if (names.insert(fold_case(copy_.session().dialect().column_name(column.name))).second)
      unsaved_.insert(sent.name);
  }
}

Table DeclaredColumns::without_others(Table target) {
  const std::set<std::string>& names = names_of(target.name);
  if (names.empty()) return target;
  const auto is_other = [&](const std::string& name) { return !names.contains(fold_case(name)); };
  std::erase_if(target.columns, [&](const Column& column) { return is_other(column.name); });
  std::erase_if(target.keys, [&](const Key& key) { return std::ranges::any_of(key.columns, is_other); });
  return target;
}

void DeclaredColumns::save(std::vector<sql::TargetStatement>& statements) {
  for (const TableName& table : std::exchange(unsaved_, {})) {
    statements.push_back(copy_.metadata().upsert(
        columns_entry_of(table),
        nlohmann::json(names_[table]).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
  }
}

}  // namespace rowcast
