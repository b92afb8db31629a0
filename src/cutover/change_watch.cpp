#include "change_watch.h"

#include <fmt/format.h>

#include "rowcast/state/checkpoint.h"

namespace rowcast {

void ChangeWatch::note(const TableName& table) {
  if (!table.table.empty() && config_.captures(table)) changed_.insert(table);
}

void ChangeWatch::send(const Change& change) {
  if (const auto* run = std::get_if<RowRun>(&change.content)) {
    note(run->table->plan.table->name);
  } else if (const auto* cascade = std::get_if<CascadeRun>(&change.content)) {
    changed_.insert(
        cascade->run.table->plan.table->name);  // Captured rows follow it, even if it is excluded.
  } else if (const auto* ddl = std::get_if<SchemaChange>(&change.content)) {
    note(ddl->change.name);
    note(ddl->change.new_name);
    for (const auto& table : ddl->change.dropped) note(table->name);
  } else if (const auto* truncation = std::get_if<Truncation>(&change.content)) {
    note(truncation->table->name);
  }
}

Acknowledgement ChangeWatch::commit(std::string_view checkpoint) {
  checkpoint_ = checkpoint;
  return {.await_durable = [] {}};
}

std::string ChangeWatch::changes() const {
  constexpr std::size_t kMostNames = 5;
  std::vector<std::string> names;
  for (const TableName& table : changed_) names.push_back(table.quoted());
  for (const UndecidedXa& transaction : deserialize_checkpoint(checkpoint_).undecided) {
    if (!transaction.group.empty()) names.push_back("the prepared XA transaction " + transaction.xid);
  }
  const std::size_t others = names.size() - std::min(names.size(), kMostNames);
  names.resize(names.size() - others);
  return fmt::format("{}{}", fmt::join(names, ", "), others > 0 ? fmt::format(" and {} more", others) : "");
}

}  // namespace rowcast
