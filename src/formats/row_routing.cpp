#include "row_routing.h"

#include "topic.h"

namespace rowcast {

RowRouting::RowRouting(const Plan& plan, const OutputConfig& config, const ExcludedColumns& excluded,
                       Buffer& scratch)
    : has_keys_(config.routing.has_keys),
      key_(config.routing.key_format, plan.table->name, primary_key_names(*plan.table)),
      columns_(plan, config, excluded, KeyColumns::Place::kKey, scratch),
      partitioner_(plan, config, excluded, scratch) {
  const Table& table = *plan.table;
  for (std::size_t kind = 0; kind < routes_.size(); ++kind) {
    const std::string type(kTypeNames[kind]);
    routes_[kind] = RouteSlot(
        {fill_topic(config.routing.topic, table.name, type), table.name, type, primary_key_names(table)});
  }
}

std::vector<std::string> primary_key_names(const Table& table) {
  std::vector<std::string> names;
  for (const std::size_t column : table.primary_key()) names.push_back(table.columns[column].name);
  return names;
}

}  // namespace rowcast
