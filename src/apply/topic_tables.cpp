#include "topic_tables.h"

#include <fmt/format.h>

#include "rowcast/schema/table_name_json.h"

namespace rowcast {

std::string TopicTables::entry_of(std::string_view topic) const {
  return fmt::format("topic:{}:{}", client_id_, topic);
}

void TopicTables::place(std::string_view topic, ParsedChange& change) {
  auto found = topics_.find(topic);
  if (found == topics_.end()) {
    const std::string stored = metadata_.read(entry_of(topic));
    found = topics_.emplace(topic, Topic{}).first;
    if (!stored.empty()) nlohmann::json::parse(stored).get_to(found->second.tables);
  }
  std::vector<TableName>& tables = found->second.tables;
  if (change.kind == ParsedChange::Kind::kRow) {
    if (tables.size() > 1 || (!tables.empty() && tables[0] == change.table)) return;
    tables.push_back(change.table);
    found->second.has_changed = true;
  } else if (tables.size() == 1) {
    change.table = tables[0];
  } else if (!tables.empty() || (change.table.database + change.table.table).find('_') != std::string::npos) {
    // A `_` may stand for any other character.
    change.kind = ParsedChange::Kind::kMarker;
  }
}

void TopicTables::save(std::vector<sql::TargetStatement>& statements) {
  for (auto& [name, topic] : topics_) {
    if (std::exchange(topic.has_changed, false))
      statements.push_back(metadata_.upsert(
          entry_of(name),
          nlohmann::json(topic.tables).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
  }
}

}  // namespace rowcast
