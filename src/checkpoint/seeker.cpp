#include "seeker.h"

#include <fmt/format.h>

#include "replicator/transaction/prepared_xa.h"
#include "replicator/transaction/statement_handler.h"
#include "rowcast/base/log.h"

namespace rowcast {
namespace {

// After a crash, other changes may have gone out under the next numbers.
void mark_moved(Checkpoint& checkpoint) {
  checkpoint.next_seqno += std::uint64_t{1} << 32;
  checkpoint.is_moved = true;
  ++checkpoint.sequence;
}

}  // namespace

void Seeker::move_to(const Location& target) {
  Checkpoint& checkpoint = state_.checkpoint;
  const Position from = source_.adopt(checkpoint.position);
  try {
    if (!can_read_position()) {
      start_history_anew("the server does not have the binlog from " + checkpoint.position.text());
    } else if (target.position.has_reached(from)) {
      follow({.from = from, .until = target.position, .opens_payloads = true}, false);
    } else {
      go_back(from, target.position);
    }
  } catch (const DamagedBinlog&) {
    start_history_anew("the binlog on the way is damaged");
  } catch (const GrantMissing&) {
    throw;
  } catch (const BinlogRefused&) {
    start_history_anew("the server cannot read all of the binlog on the way");
  }
  checkpoint.position = target.position;
  checkpoint.partial = target.inside;
  checkpoint.stuck = false;
  mark_moved(checkpoint);
}

void Seeker::skip_group() {
  Checkpoint& checkpoint = state_.checkpoint;
  checkpoint.position = follow({.from = source_.adopt(checkpoint.position),
                                .until = source_.end(),
                                .opens_payloads = true,
                                .verifies_checksums = false},
                               true);
  checkpoint.partial.reset();
  checkpoint.stuck = false;
  mark_moved(checkpoint);
}

// Throws BinlogRefused if its file is purged, or replaced by another of that name.
bool Seeker::can_read_position() {
  const Position& position = state_.checkpoint.position;
  if (!source_.can_read(position)) return false;
  const Position from = source_.adopt(position);
  const Position end = source_.end();
  if (!end.has_reached(from)) return false;
  Scan{from, end}.run(source_, [](const GroupTracker&, const Step&, const Event& event) {
    return event.header.type != EventType::kFormatDescription;
  });
  return true;
}

void Seeker::go_back(const Position& from, const Position& target) {
  forget_undecided();
  if (report_ != nullptr) report_->note("The changes up to " + from.text() + " will be delivered again.");
  const auto version = from.has_reached(target) ? store_.nearest_version(target) : std::nullopt;
  const bool holds = version && target.has_reached(version->position);
  const bool is_later = version && !holds && version->position.server == target.server;
  state_.load_schema(store_, holds || is_later ? version->id : 0);
  if (!is_later) return;
  // The oldest version also holds before its position, but for what the DDL in between names.
  DdlLookahead between(source_, state_.history.schema);
  between.read(target, version->position.at);
  between.forget_names_from(target.at);
  state_.history.commit(target);
}

// Their ids may mean other transactions at the new position. A commit searches for its PREPARE by itself.
void Seeker::forget_undecided() {
  state_.checkpoint.undecided.clear();
  state_.checkpoint.oldest_prepare.reset();
}

Position Seeker::follow(const Scan& scan, bool one_group) {
  SchemaTracker schema(state_.history, config_.filter, {.source = &source_});
  StatementHandler statements(config_, schema, &source_);
  PreparedXa xa(state_.checkpoint, 0);
  Position reached =
      scan.run(source_, [&](const GroupTracker& tracker, const Step& step, const Event& event) {
        if (report_ != nullptr) report_->take(tracker, step, event);
        if (step.kind == Step::Kind::kStatement) statements.take(tracker, event, nullptr);
        // The rows of a PREPARE are still due at its commit, unless they are what is being skipped.
        if (step.kind == Step::Kind::kXaPrepare) {
          xa.note_prepare(tracker.name(), one_group ? "" : tracker.group().id(), tracker.position());
        }
        if (step.kind == Step::Kind::kXaCommit || step.kind == Step::Kind::kXaRollback)
          xa.forget(tracker.name());
        if (step.kind != Step::Kind::kBoundary) return true;
        state_.history.commit(tracker.position());
        return !one_group;
      });
  state_.checkpoint.undecided = xa.undecided();
  state_.checkpoint.oldest_prepare = xa.oldest_prepare();
  return reached;
}

void Seeker::start_history_anew(std::string_view reason) {
  const std::string news = fmt::format(
      "Cannot list the changes that are left out, because {}. Tables will be learnt from the server again.",
      reason);
  report_ != nullptr ? report_->note(news) : log::warn("{}", news);
  state_.checkpoint.lower_case_table_names = source_.lower_case_table_names();
  state_.load_schema(store_, 0);
  forget_undecided();
}

}  // namespace rowcast
