#include "rowcast/destinations/sql/cutover_record.h"

#include <nlohmann/json.hpp>

#include "rowcast/schema/table_name_json.h"

namespace rowcast::sql {
namespace {

constexpr std::string_view kCutoverEntry = "cutover:";

std::string cutover_entry(const std::string& client_id) { return std::string(kCutoverEntry) + client_id; }

}  // namespace

CutoverStage cutover_stage(MetadataTable& metadata, const std::string& client_id) {
  const std::string stored = metadata.read(cutover_entry(client_id));
  if (stored.empty()) return CutoverStage::kNone;
  return nlohmann::json::parse(stored).at("done") == true ? CutoverStage::kDone : CutoverStage::kBegun;
}

TargetStatement record_cutover(MetadataTable& metadata, const std::string& client_id, CutoverStage stage,
                               const std::vector<TableName>& tables) {
  const nlohmann::json record = {{"done", stage == CutoverStage::kDone}, {"tables", tables}};
  return metadata.upsert(cutover_entry(client_id), record.dump());
}

void refuse_after_cutover(MetadataTable& metadata, const CopyConfig& config) {
  for (const auto& [entry, stored] : metadata.read_all(kCutoverEntry)) {
    const nlohmann::json record = nlohmann::json::parse(stored);
    const bool is_done = record.at("done") == true;
    if (entry == cutover_entry(config.client_id)) {
      if (config.is_for_cutover && !is_done) continue;
    } else if (std::ranges::none_of(record.at("tables").get<std::vector<TableName>>(), config.captures)) {
      continue;
    }
    throw Error(
        "The copy in {} {}, so the source's changes could overwrite an application's rows. {}. If nothing "
        "there needs keeping, delete the row '{}' from its table {} to follow the source again.",
        config.url.shown(), is_done ? "has been cut over" : "is in the middle of a cutover",
        is_done ? "Leave rowcast stopped" : "Run rowcast cutover again to finish that", entry,
        MetadataTable::kName);
  }
}

}  // namespace rowcast::sql
