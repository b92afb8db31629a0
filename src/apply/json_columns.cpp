#include "json_columns.h"

#include <nlohmann/json.hpp>

namespace rowcast {
namespace {

std::string json_entry_of(const TableName& name) { return "json:" + name.quoted(); }

}  // namespace

JsonColumns::Known& JsonColumns::known_of(const TableName& name) {
  if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
  Known known;
  if (const std::string stored = copy_.metadata().read(json_entry_of(name)); !stored.empty())
    nlohmann::json::parse(stored).get_to(known.columns);
  return tables_[name] = std::move(known);
}

std::shared_ptr<const Table> JsonColumns::shape_of(const TableName& name) {
  auto target = copy_.find(name);
  if (!target) return nullptr;
  Known& known = known_of(name);
  if (known.target == target) return known.shape;
  Table shape = target->shape;
  if (target->shard) {
    std::erase_if(shape.columns, [](const Column& column) { return column.name == kSourceColumn; });
    for (Key& key : shape.keys) {
      std::erase(key.columns, kSourceColumn);
      key.prefixes.clear();
    }
  }
  for (Column& column : shape.columns) {
    if (is_text(column.type) && known.columns.contains(column.name)) column.type = ColumnType::kJson;
    // Under sql_types, the source may have had bytes or any text there.
    if (is_address(column.type)) column.type = ColumnType::kLongText;
  }
  known.target = std::move(target);
  return known.shape = std::make_shared<const Table>(std::move(shape));
}

void JsonColumns::learn_from(const Table& source) {
  const auto target = copy_.find(source.name);
  if (!target) return;
  Known& known = known_of(source.name);
  for (const Column& column : source.columns) {
    const auto place = target->shape.find_column_in_any_case(column.name);
    if (!place) continue;
    const Column& stored = target->shape.columns[*place];
    const bool is_json_in_text = column.type == ColumnType::kJson && is_text(stored.type);
    if (is_json_in_text ? !known.columns.insert(stored.name).second : known.columns.erase(stored.name) == 0)
      continue;
    known.has_changed = true;
    known.target = nullptr;
  }
}

void JsonColumns::forget(const TableName& name) {
  Known& known = known_of(name);
  if (!known.columns.empty()) known = {.has_changed = true};
}

void JsonColumns::save(std::vector<sql::TargetStatement>& statements) {
  for (auto& [name, known] : tables_) {
    if (!std::exchange(known.has_changed, false)) continue;
    statements.push_back(copy_.metadata().upsert(
        json_entry_of(name),
        nlohmann::json(known.columns).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
  }
}

}  // namespace rowcast
