#include "rowcast/replicator/metrics.h"

namespace rowcast {

Counter& PipelineMetrics::rows_of(const TableName& table) {
  const std::lock_guard lock(mutex_);
  return tables_[tables_.size() < kMostTables || tables_.contains(table) ? table : TableName()];
}

void PipelineMetrics::enter(Phase phase) {
  const std::lock_guard lock(mutex_);
  last_turn = Clock::now();
  if (std::exchange(state_.phase, phase) != phase) state_.phase_since = Clock::now();
  if (phase == Phase::kReconnecting && stream_is_sound.exchange(false)) state_.stream_lost = Clock::now();
}

void PipelineMetrics::begin_stream(const Source* server) {
  enter(Phase::kStreaming);
  const std::lock_guard lock(mutex_);
  if (server != nullptr) state_.source = server->twin();
}

PipelineMetrics::Commit PipelineMetrics::note_commit() {
  const std::lock_guard lock(mutex_);
  if (!state_.awaited_since) state_.awaited_since = Clock::now();
  return {Clock::now(), rows.value(), static_cast<std::uint32_t>(event_time.value())};
}

void PipelineMetrics::note_delivered(const Commit& commit, const Checkpoint& checkpoint) {
  using namespace std::chrono_literals;
  const std::lock_guard lock(mutex_);
  if (commit.rows > state_.delivered_rows) publish_us.add((Clock::now() - commit.time) / 1us);
  if (commit.rows > state_.delivered_rows && checkpoint.position != state_.delivered) {
    // The binlog has whole seconds, so a change is taken to lie in the middle of its second.
    const auto age = std::chrono::system_clock::now().time_since_epoch() - commit.event_time * 1s - 500ms;
    age_ms.add(std::max<std::int64_t>(age / 1ms, 0));
    if (age > age_limit_) late_checkpoints.add();
  }
  // A target that refuses rows may still take the checkpoint with which each attempt begins.
  if (commit.rows > state_.delivered_rows || commit.time - state_.last_failure > 10s)
    state_.failing_since.reset();
  state_.delivered = checkpoint.position;
  state_.delivered_rows = commit.rows;
  state_.delivered_time = commit.event_time;
  state_.awaited_since.reset();
  state_.snapshot = {};
  if (const auto& jobs = checkpoint.snapshot.jobs; !jobs.empty())
    state_.snapshot = {jobs.front().table, jobs.front().rows, jobs.front().expected_rows, jobs.size()};
}

void PipelineMetrics::note_target_lost() {
  const std::lock_guard lock(mutex_);
  state_.abandoned_rows += rows.value() - state_.delivered_rows;
  state_.delivered_rows = rows.value();
  state_.last_failure = Clock::now();
  if (!state_.failing_since) state_.failing_since = state_.last_failure;
}

PipelineMetrics::State PipelineMetrics::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

std::vector<PipelineMetrics::TableRows> PipelineMetrics::tables() const {
  const std::lock_guard lock(mutex_);
  std::vector<TableRows> all;
  for (const auto& [table, counter] : tables_) all.push_back({table, counter.value()});
  return all;
}

}  // namespace rowcast
