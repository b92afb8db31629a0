#include "versions.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

void ClickhouseVersions::continue_from_checkpoint(const std::string& client_id,
                                                  const std::string& checkpoint_entry) {
  const std::string entry = "series:" + client_id;
  if (metadata_.read(entry).empty() || metadata_.read(checkpoint_entry).empty()) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    session_.run_beside(metadata_.upsert(entry, std::to_string(now.count())));
  }
  series_ = metadata_.cached(entry);
}

std::uint64_t ClickhouseVersions::offset_for(const TargetTable& target, std::uint64_t number,
                                             std::uint64_t generation, Batch& pending) {
  const TableName target_name = target.rows_name();
  // The table's highest version has to include this writer's earlier changes.
  session_.submit(pending.take(session_.kind().statement_bytes));
  if (std::exchange(generation_, generation) != generation) offsets_.clear();
  if (const auto known = offsets_.find(target_name); known != offsets_.end()) return known->second;
  const std::string entry = metadata_.read(entry_of(target_name));
  // A replay gets the versions of the first time, so that it changes nothing.
  if (!series_.empty() && entry.starts_with(series_ + ' '))
    return offsets_[target_name] = parse_integer<std::uint64_t>(entry.substr(series_.size() + 1)).value_or(0);
  const std::uint64_t highest = session_.idle().highest_version(target);
  const std::uint64_t offset = number > highest ? 0 : ((highest - number) / kVersionStep + 1) * kVersionStep;
  const std::string next = series_.empty() ? "" : fmt::format("{} {}", series_, offset);
  if (next != entry) session_.run_beside(metadata_.upsert(entry_of(target_name), next));
  return offsets_[target_name] = offset;
}

}  // namespace rowcast::sql
