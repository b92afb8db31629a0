#include "row_routing.h"

#include "topic.h"

namespace rowcast {

RowRouting::RowRouting(const Projection& projection, const OutputConfig& config, Buffer& scratch)
    : has_keys_(config.routing.has_keys),
      key_(config.routing.key_format, projection.name, primary_key_names(projection.table())),
      columns_(projection, config, KeyColumns::Exposure::kReadable, scratch),
      partitioner_(projection, config, scratch) {
  const Table& table = projection.table();
  for (std::size_t kind = 0; kind < routes_.size(); ++kind) {
    const std::string type(kTypeNames[kind]);
    routes_[kind] = RouteSlot({fill_topic(config.routing.topic, projection.name, type, config.routing.names),
                               projection.name, type, primary_key_names(table)});
  }
}

std::vector<std::string> primary_key_names(const Table& table) {
  std::vector<std::string> names;
  for (const std::size_t column : table.primary_key()) names.push_back(table.columns[column].name);
  return names;
}

}  // namespace rowcast
