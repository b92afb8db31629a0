#include "keep_setting.h"

namespace rowcast::sql {
namespace {

std::string_view option_text(Keep keep) {
  return keep == Keep::kHistory ? "history" : keep == Keep::kDeleted ? "deleted" : "current";
}

}  // namespace

void refuse_other_keep(const TargetTable& table, const CopyConfig& config, const Dialect& dialect) {
  if (table.keep == config.keep || config.is_verifier) return;
  throw Error(
      "The table {0} in {1} was made with sql_keep={2}, and cannot go on with sql_keep={3}. Set "
      "sql_keep={2}, or "
      "rename or drop that table and start with snapshot=initial, which makes and fills it again.",
      dialect.qualified(table.shape.name), config.url.shown(), option_text(table.keep),
      option_text(config.keep));
}

void confirm_keep_setting(const CopyConfig& config, const std::string& stored_checkpoint,
                          TargetSession& session, MetadataTable& metadata, Tables& tables) {
  const std::string entry = "keep:" + config.client_id;
  const std::string setting(config.keep == Keep::kCurrent ? "" : option_text(config.keep));
  if (metadata.read(entry) == setting) return;
  for (const auto& [source, owner] : tables.owners().by_source()) {
    // At a first start, the tables that are there may be those of another source.
    if (stored_checkpoint.empty() || owner.is_dropped) continue;
    if (const auto table = config.captures(source) ? tables.find(source) : nullptr)
      refuse_other_keep(*table, config, session.dialect());
  }
  session.commit({metadata.upsert(entry, setting)}).get();
}

}  // namespace rowcast::sql
