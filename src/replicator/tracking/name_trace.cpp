#include "name_trace.h"

namespace rowcast {

void NameTrace::add(const NameEffect& effect) {
  if (!effect.keeps_foreign_keys) disturbed_.insert({effect.name, effect.new_name});
  switch (effect.kind) {
    case NameEffect::Kind::kRenames: {
      auto origin = origin_of(effect.name);
      origins_[effect.name].reset();
      origins_[effect.new_name] = std::move(origin);
      mentioned_.insert(effect.new_name);
      break;
    }
    case NameEffect::Kind::kRedefines:
      origins_[effect.name].reset();
      break;
    case NameEffect::Kind::kTouches:
      mentioned_.insert(effect.name);
      break;
    case NameEffect::Kind::kEmptiesDatabase: {
      const std::string& database = effect.name.database;
      auto entry = origins_.lower_bound({database, ""});
      while (entry != origins_.end() && entry->first.database == database) entry = origins_.erase(entry);
      emptied_databases_.insert(database);
      break;
    }
    case NameEffect::Kind::kRedefinesAll:
      all_redefined_ = true;
      break;
  }
}

std::optional<TableName> NameTrace::origin_of(const TableName& name) const {
  if (all_redefined_) return std::nullopt;
  if (const auto found = origins_.find(name); found != origins_.end()) return found->second;
  return emptied_databases_.contains(name.database) ? std::nullopt : std::optional(name);
}

std::optional<TableName> NameTrace::destination_of(const TableName& name) const {
  if (origin_of(name) == name) return name;
  for (const auto& [destination, origin] : origins_) {
    if (origin == name && !all_redefined_) return destination;
  }
  return std::nullopt;
}

}  // namespace rowcast
