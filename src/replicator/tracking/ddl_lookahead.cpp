#include "ddl_lookahead.h"

#include <algorithm>

#include "../search/scan.h"
#include "logged_statement.h"
#include "rowcast/schema/details.h"

namespace rowcast {

void DdlLookahead::read(const Position& from, const Coordinates& end) {
  if (read_until_.server != from.server || from.at < read_from_ || from.at > read_until_.at) {
    effects_.clear();
    all_read_ = NameTrace();
    // Only a server that has just been switched to has no coordinates yet.
    read_until_ = from.at.file.empty() ? from : source_.position_at(from.at);
  }
  read_from_ = from.at;
  while (!effects_.empty() && effects_.front().at < from.at) effects_.pop_front();

  std::vector<Logged> found;
  const Position until = read_until_.by_gtid ? source_.end() : source_.position_at(end);
  scan_statements(source_, read_until_, until, [&](const GroupTracker& tracker, const Event& event) {
    const LoggedStatement statement(tracker);
    for (const NameEffect& effect : statement.parsed.effects) {
      found.push_back({{tracker.group().start.file, event.offset},
                       {effect.kind, schema_.key_of(effect.name), schema_.key_of(effect.new_name),
                        effect.keeps_foreign_keys}});
    }
  });
  for (const Logged& logged : found) all_read_.add(logged.effect);
  effects_.insert(effects_.end(), found.begin(), found.end());
  read_until_ = source_.position_at(until.at);
}

NameTrace DdlLookahead::trace_from(const Coordinates& start) const {
  NameTrace trace;
  std::for_each(std::ranges::lower_bound(effects_, start, {}, &Logged::at), effects_.end(),
                [&](const Logged& logged) { trace.add(logged.effect); });
  return trace;
}

std::optional<TableName> DdlLookahead::destination_of(const TableName& name, const Coordinates& start) const {
  return all_read_.leaves_alone(name) ? name : trace_from(start).destination_of(name);
}

void DdlLookahead::doubt_children(const TableName& parent) {
  for (const auto& known : schema_.children_of(parent)) {
    Table child = *known;
    forget_foreign_keys(child);
    schema_.put(std::move(child));
  }
}

std::vector<TableName> DdlLookahead::forget_names_from(const Coordinates& start) {
  std::vector<TableName> names;
  for (const Logged& logged : effects_) {
    if (logged.at < start) continue;
    if (logged.effect.kind == NameEffect::Kind::kRedefinesAll) schema_.clear();
    if (!logged.effect.keeps_foreign_keys) {
      doubt_children(logged.effect.name);
      doubt_children(logged.effect.new_name);
    }
    names.push_back(logged.effect.name);
    if (logged.effect.kind == NameEffect::Kind::kRenames) names.push_back(logged.effect.new_name);
  }
  for (const TableName& name : names) {
    name.table.empty() ? schema_.erase_database(name.database) : schema_.erase(name);
  }
  return names;
}

}  // namespace rowcast
