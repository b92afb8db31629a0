#include "rowcast/apply/stale_tables.h"

#include <fmt/format.h>

#include "rowcast/schema/table_name_json.h"

namespace rowcast {

StaleTables::StaleTables(sql::MetadataTable& metadata, const std::string& client_id)
    : metadata_(metadata), entry_("stale:" + client_id) {
  if (const std::string stored = metadata.read(entry_); !stored.empty())
    nlohmann::json::parse(stored).get_to(causes_);
}

std::string StaleTables::explain() const {
  std::string text;
  for (const auto& [name, cause] : causes_)
    text += fmt::format("Rows of {} have changed by {}, and no message says which. ", name.quoted(), cause);
  return text +
         "Start with --skip, and once apply has caught up, run rowcast verify --repair with this client_id.";
}

void StaleTables::add(const TableName& name, std::string cause) {
  causes_[name] = std::move(cause);
  has_changed_ = true;
}

void StaleTables::remove_if(const std::function<bool(const TableName&)>& is_settled) {
  has_changed_ |= std::erase_if(causes_, [&](const auto& entry) { return is_settled(entry.first); }) > 0;
}

void StaleTables::save(std::vector<sql::TargetStatement>& statements) {
  if (!std::exchange(has_changed_, false)) return;
  statements.push_back(metadata_.upsert(
      entry_, nlohmann::json(causes_).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
}

}  // namespace rowcast
