#include "absences.h"

#include <algorithm>

namespace rowcast {

void Absences::note(const Statement& statement, const DdlOutcome& outcome) {
  using enum NameEffect::Kind;
  for (const NameEffect& effect : statement.effects) {
    const TableName key = schema_.key_of(effect.name);
    if (effect.kind == kRedefinesAll) {
      is_absent_.clear();
    } else if (effect.kind == kEmptiesDatabase) {
      auto entry = is_absent_.lower_bound(key);
      while (entry != is_absent_.end() && entry->first.database == key.database)
        entry = is_absent_.erase(entry);
      is_absent_[key] = true;
    } else if (effect.kind == kRenames) {
      is_absent_[key] = true;
      is_absent_[schema_.key_of(effect.new_name)] = false;
    } else if (!key.table.empty()) {
      // Only DROP TABLE reads nothing and defines nothing.
      is_absent_[key] = statement.reads.empty() && !statement.may_keep_tables &&
                        std::ranges::all_of(outcome.changes, [](const DdlChange& change) {
                          return change.kind == DdlChange::Kind::kTableDrop;
                        });
    }
  }
}

bool Absences::contains(const TableName& name) const {
  for (const TableName& key : {schema_.key_of(name), schema_.key_of({name.database, ""})}) {
    if (const auto found = is_absent_.find(key); found != is_absent_.end()) return found->second;
  }
  return false;
}

}  // namespace rowcast
