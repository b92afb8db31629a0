#include "backlog_scout.h"

#include "replicator/search/scan.h"
#include "replicator/tracking/logged_statement.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/binlog/table_map.h"

namespace rowcast {
namespace {

std::vector<TableName> tables_changed_by(const Statement& statement) {
  std::vector<TableName> names = statement.repartitioned;
  names.insert(names.end(), statement.written.begin(), statement.written.end());
  // A trigger may write any table.
  if (statement.kind == Statement::Kind::kDml) names.emplace_back();
  for (const NameEffect& effect : statement.effects) {
    names.push_back(effect.name.table.empty() ? TableName() : effect.name);
    if (effect.kind == NameEffect::Kind::kRenames) names.push_back(effect.new_name);
  }
  for (const auto& [from, to] : statement.renames) names.insert(names.end(), {from, to});
  return names;
}

TableName in_lower_case(const TableName& name) { return {fold_case(name.database), fold_case(name.table)}; }

}  // namespace

bool BacklogScout::is_untouched(const TableName& table, const Position& stream, const Position& end,
                                std::chrono::nanoseconds waited) {
  constexpr std::chrono::milliseconds kPatience(250);
  receive();
  if (has_failed_ || changes_from(in_lower_case(table), stream.at) || changes_from({}, stream.at))
    return false;
  if (known_ && known_->end.has_reached(end)) return true;
  if (!pending_.valid() && (is_ahead_of(stream) || waited > kPatience)) {
    const Position& from = known_ && is_ahead_of(stream) ? known_->end : stream;
    pending_ = std::async(std::launch::async, [this, from, end] { return read(from, end); });
  }
  return false;
}

bool BacklogScout::changes_from(const TableName& table, const Coordinates& start) const {
  if (!known_) return false;
  const auto found = known_->last_changes.find(table);
  return found != known_->last_changes.end() && found->second >= start;
}

BacklogScout::Report BacklogScout::read(const Position& from, const Position& until) const {
  Report report;
  report.end = Scan{.from = from, .until = until, .opens_payloads = true}.run(
      *source_, [&](const GroupTracker& tracker, const Step& step, const Event& event) {
        using enum Step::Kind;
        const auto note = [&](const TableName& name) {
          report.last_changes[in_lower_case(name)] = tracker.group().start;
        };
        if (step.kind == kTableMap) {
          const TableMapHead head = read_table_map_head(event.body);
          note({std::string(head.database), std::string(head.table)});
        } else if (step.kind == kStatement) {
          std::ranges::for_each(tables_changed_by(LoggedStatement(tracker).parsed), note);
        } else if (step.kind == kXaCommit || step.kind == kIncident || step.kind == kUnknown) {
          note({});
        }
        return !is_stopped_;
      });
  return report;
}

// The stream meets whatever has failed here, and reports it in its turn.
void BacklogScout::receive() {
  if (!pending_.valid() || pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  try {
    Report report = pending_.get();
    if (known_) report.last_changes.merge(known_->last_changes);
    known_ = std::move(report);
  } catch (const Error& failure) {
    log::debug("The snapshot waits for the stream, since the binlog cannot be read ahead: {}",
               failure.what());
    has_failed_ = true;
  }
}

}  // namespace rowcast
