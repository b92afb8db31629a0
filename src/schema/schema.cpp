#include "rowcast/schema/schema.h"

#include <algorithm>
#include <utility>

namespace rowcast {

TableName Schema::key_of(const TableName& name) const {
  if (lower_case_table_names_ == 0) return name;
  return {fold_case(name.database), fold_case(name.table)};
}

std::shared_ptr<const Database> Schema::find_database(std::string_view name) const {
  const auto found = entries_.find(key_of({std::string(name), {}}));
  return found == entries_.end() ? nullptr : found->second.database;
}

std::shared_ptr<const Table> Schema::find(const TableName& name) const {
  const auto found = entries_.find(key_of(name));
  return found == entries_.end() ? nullptr : found->second.table;
}

std::vector<std::shared_ptr<const Table>> Schema::tables_in(std::string_view database) const {
  const TableName key = key_of({std::string(database), {}});
  std::vector<std::shared_ptr<const Table>> tables;
  for (auto at = entries_.upper_bound(key); at != entries_.end() && at->first.database == key.database;
       ++at) {
    tables.push_back(at->second.table);
  }
  return tables;
}

std::vector<std::shared_ptr<const Table>> Schema::children_of(const TableName& parent) const {
  const TableName key = key_of(parent);
  std::vector<std::shared_ptr<const Table>> children;
  for (auto at = references_.lower_bound({key, TableName()}); at != references_.end() && at->first == key;
       ++at) {
    children.push_back(entries_.at(at->second).table);
  }
  return children;
}

std::vector<TableName> Schema::table_names() const {
  std::vector<TableName> names;
  for (const auto& entry : entries_) {
    if (entry.second.table) names.push_back(entry.second.table->name);
  }
  return names;
}

std::size_t Schema::table_count() const {
  return std::ranges::count_if(entries_, [](const auto& entry) { return entry.second.table != nullptr; });
}

std::shared_ptr<const Table> Schema::table_after(const TableName& name) const {
  for (auto at = entries_.upper_bound(key_of(name)); at != entries_.end(); ++at) {
    if (at->second.table) return at->second.table;
  }
  return nullptr;
}

void Schema::put(Database database) {
  TableName key = key_of({database.name, {}});
  edit({.key = std::move(key), .database = std::make_shared<const Database>(std::move(database))});
}

void Schema::put(Table table) {
  TableName key = key_of(table.name);
  edit({.key = std::move(key), .table = std::make_shared<const Table>(std::move(table))});
}

void Schema::erase(const TableName& name) {
  TableName key = key_of(name);
  if (entries_.contains(key)) edit({.key = std::move(key)});
}

void Schema::erase_database(std::string_view name) {
  for (const auto& table : tables_in(name)) erase(table->name);
  erase({std::string(name), {}});
}

void Schema::clear() {
  while (!entries_.empty()) edit({.key = entries_.begin()->first});
}

std::vector<SchemaEdit> Schema::commit() {
  std::vector<SchemaEdit> edits;
  edits.reserve(undo_.size());
  for (const auto& undone : undo_) edits.push_back(state_of(undone.first));
  undo_.clear();
  return edits;
}

void Schema::rollback() {
  for (auto& undone : undo_) store(std::move(undone.second));
  undo_.clear();
}

SchemaEdit Schema::state_of(const TableName& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? SchemaEdit{.key = key} : found->second;
}

void Schema::edit(SchemaEdit state) {
  undo_.try_emplace(state.key, state_of(state.key));
  store(std::move(state));
}

void Schema::store(SchemaEdit state) {
  if (const auto old = state_of(state.key).table) {
    for (const ForeignKey& key : old->foreign_keys) references_.erase({key_of(key.parent), state.key});
  }
  if (state.table) {
    for (const ForeignKey& key : state.table->foreign_keys)
      references_.emplace(key_of(key.parent), state.key);
  }
  if (state.database == nullptr && state.table == nullptr) {
    entries_.erase(state.key);
    return;
  }
  SchemaEdit& entry = entries_[state.key];
  entry = std::move(state);
}

}  // namespace rowcast
