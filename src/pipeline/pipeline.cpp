#include "pipeline.h"

#include "replicator/tracking/announcement.h"
#include "rowcast/io/failpoint.h"
#include "rowcast/mysql/catalogue.h"

namespace rowcast {
namespace {

// The destination must not get the keys by which a snapshot resumes, so such a one starts over after a stop.
void forget_hidden_keys(SnapshotProgress& progress, const Transforms& transforms) {
  for (SnapshotJob& job : progress.jobs) {
    const auto is_hidden = [&](const std::string& column) {
      return transforms.action_of(job.table, column).in_key == ColumnAction::InKey::kHash;
    };
    if (std::ranges::none_of(job.key_columns, is_hidden)) continue;
    job.key_order.clear();
    job.range = {};
    job.rereads.clear();
    job.scanned = job.only_rereads = false;
  }
}

}  // namespace

Pipeline::Pipeline(const DaemonConfig& config, SavedState start, Source* server, StateStore& store,
                   const Outlet& outlet, Controls& controls, PipelineMetrics& metrics)
    : config_(config),
      server_(server),
      store_(store),
      outlet_(outlet),
      controls_(controls),
      metrics_(metrics),
      history_(std::move(start.history)),
      has_maxwell_definitions_(start.checkpoint.from_maxwell),
      owes_announcement_(start.checkpoint.announces_schema),
      replicator_({.config = config.pipeline,
                   .history = history_,
                   .start = start.checkpoint,
                   .source = server,
                   .metrics = &metrics}),
      snapshots_(config, history_, server, config.serves_requests ? store.open_requests() : nullptr,
                 start.checkpoint.snapshot, dynamic_cast<CopyInventory*>(&outlet.producer), metrics),
      dispatcher_(outlet.producer, outlet.formats, config.pipeline, &metrics.producer_call),
      coordinator_(store, outlet.producer, outlet.requirements, metrics, start.checkpoint) {
  outlet.producer.resume(
      {start.checkpoint.resume_token, snapshots_.has_work(), snapshots_.tables_with_jobs()});
}

void Pipeline::begin_stream() {
  check_transforms();
  if (owes_announcement_) announce_schema();
  snapshots_.interrupt();
  snapshots_.learn_schema();
  attend_to_snapshot_requests();
}

void Pipeline::take(const EventBatch& batch) {
  using Pause = Replicator::Pause;
  store_.confirm_ownership();
  metrics_.last_batch = std::chrono::steady_clock::now();
  replicator_.feed(batch);
  for (;;) {
    const Pause pause = replicator_.fill(dispatcher_.chunk(), dispatcher_.full_bytes());
    submit_stream_chunk();
    if (pause == Pause::kBatchRead) return;
    if (pause == Pause::kAfterStatements) {
      // A checkpoint before a change that fails must not have snapshots that followed a later statement.
      dispatcher_.settle();
      for (const Statement& statement : replicator_.take_statements()) snapshots_.observe(statement);
      snapshots_.follow_up();
    }
    attend(SourceLoad::kBusy);
    if (pause == Pause::kBeforeDdl && outlet_.requirements.checkpoint_before_ddl) checkpoint_now();
  }
}

void Pipeline::submit_stream_chunk() {
  for (const TableName& table : replicator_.take_ignored_tables()) snapshots_.note_ignored_write(table);
  Chunk& chunk = dispatcher_.chunk().changes;
  if (!chunk.empty()) {
    snapshots_.observe(chunk);
    // The stream's numbers go on after those set aside, which a replay knows only from that checkpoint.
    if (std::exchange(snapshot_seqno_, std::nullopt)) await_reservation();
  }
  dispatcher_.submit();
}

void Pipeline::capture_schema_at(const Position& end) {
  if (!history_.capture_pending || replicator_.tracker().inside_group() ||
      !replicator_.position().has_reached(end))
    return;
  flush();
  replicator_.capture_schema(has_maxwell_definitions_ ? Capture::kAll : Capture::kMissing);
  has_maxwell_definitions_ = history_.capture_pending = false;
  // A replay would not capture at this very place, so its schema_id has to be saved before any row has it.
  checkpoint_now();
  check_transforms();
  snapshots_.learn_schema();
}

// Until the schema is captured, the server lists the tables, and each one's columns are checked at its first
// row.
void Pipeline::check_transforms() {
  const Transforms& transforms = config_.pipeline.transforms;
  if (has_checked_transforms_ || !transforms.has_table_rules()) return;
  if (!history_.capture_pending) {
    transforms.require_fit(history_.schema, config_.pipeline.filter);
    has_checked_transforms_ = true;
  } else if (server_ != nullptr) {
    transforms.require_fit(Catalogue(server_->schema_sql()).table_names(), config_.pipeline.filter);
  }
}

void Pipeline::learn_details() {
  if (has_learnt_details_) return;
  const std::uint64_t earlier_id = history_.id;
  replicator_.learn_details();
  has_learnt_details_ = true;
  if (history_.id != earlier_id) checkpoint_now();
}

void Pipeline::announce_schema() {
  std::vector<AnnouncedDdl> statements;
  if (config_.pipeline.output_ddl == DdlAudience::kDebezium) {
    statements = rowcast::announce_schema(*server_, history_.schema, config_.pipeline.filter,
                                          config_.pipeline.transforms.names());
    statements.back().change.is_last_of_start = !snapshots_.has_work();
  }
  const Stamp stamp{replicator_.position().at, history_.id, replicator_.take_seqnos(statements.size())};
  checkpoint_now();
  Envelope envelope = snapshot_envelope(stamp);
  for (AnnouncedDdl& statement : statements) {
    Chunk& chunk = dispatcher_.chunk().changes;
    chunk.add(store_snapshot_envelope(envelope, chunk),
              SchemaChange{std::move(statement.change), std::move(statement.sql)});
    ++envelope.first_seqno;
    dispatcher_.submit();
  }
  owes_announcement_ = false;
  checkpoint_now();
}

// A replay after a crash has other messages in the place of a snapshot's. So a durable checkpoint stands
// before them and sets their numbers aside, and the checkpoint after them does the same for the next ones.
void Pipeline::advance_snapshots() {
  if (snapshots_.requests_are_due()) attend_to_snapshot_requests();
  if (snapshots_.advance(stream_place())) {
    if (!snapshot_seqno_) reserve_snapshot_seqnos();
    await_reservation();
    snapshots_.begin_messages(*snapshot_seqno_, stream_place());
    for (bool has_ended = false; !has_ended; dispatcher_.submit())
      has_ended = snapshots_.fill(dispatcher_.chunk().changes, dispatcher_.full_bytes());
    dispatcher_.drain();
    failpoint("chunk-sent");
    reserve_snapshot_seqnos();
  }
  if (snapshots_.requests_are_due()) attend_to_snapshot_requests();
}

void Pipeline::reserve_snapshot_seqnos() {
  dispatcher_.drain();
  snapshot_seqno_ = replicator_.take_seqnos(RateLimiter::kMostChunkRows + 1);
  save(drain_to_checkpoint());
}

void Pipeline::await_reservation() {
  if (!outlet_.requirements.commits_in_order) coordinator_.await();
}

void Pipeline::attend_to_snapshot_requests() {
  if (snapshots_.has_finished_request()) checkpoint_now();
  snapshots_.attend_to_requests();
}

void Pipeline::flush() {
  submit_stream_chunk();
  dispatcher_.drain();
  take_feedback();
  const WaitClock::Wait wait(metrics_.producer_call);
  outlet_.producer.flush();
}

void Pipeline::keep_up() {
  flush();
  if (outlet_.requirements.visibility_interval && !snapshots_.has_work()) attend(SourceLoad::kKeepingUp);
}

void Pipeline::attend(SourceLoad load) {
  if (controls_.stop) throw Stopped();
  show_progress(load);
  store_.confirm_ownership();
  if (!can_commit()) return;
  take_feedback();
  if (controls_.checkpoint && controls_.checkpoint.exchange(false)) checkpoint_now();
  if (load == SourceLoad::kIdle) flush();
  if (!coordinator_.is_due(load)) return;
  send_heartbeat();
  coordinator_.save_if_new(drain_to_checkpoint(), history_.unsaved, groups());
}

void Pipeline::send_heartbeat() {
  const auto now = std::chrono::steady_clock::now();
  if (config_.heartbeat_interval.count() == 0 || now < next_heartbeat_) return;
  next_heartbeat_ = now + config_.heartbeat_interval;
  submit_stream_chunk();
  Chunk& chunk = dispatcher_.chunk().changes;
  chunk.add(chunk.store(Envelope()), Heartbeat());
  dispatcher_.submit();
  coordinator_.hurry();
}

void Pipeline::take_feedback() {
  const Feedback feedback = outlet_.producer.take_feedback();
  if (feedback.wants_commit) coordinator_.hurry();
  for (const TableName& table : feedback.resnapshots) snapshots_.copy_again(table);
  for (const TableName& table : replicator_.take_stale_tables()) snapshots_.copy_again(table);
}

void Pipeline::show_progress(SourceLoad load) {
  metrics_.last_turn = std::chrono::steady_clock::now();
  metrics_.spilled_bytes.set(replicator_.spilled_bytes());
  metrics_.event_time.set(replicator_.tracker().group().timestamp);
  catch_up_log_.note(replicator_.reader().last_end(), load);
}

bool Pipeline::can_commit() const {
  if (dispatcher_.has_failed()) return false;
  return !replicator_.is_inside_transaction() || !outlet_.requirements.whole_transactions;
}

// Waiting for the few chunks in the workers costs less than carrying a checkpoint with every chunk.
Checkpoint Pipeline::drain_to_checkpoint() {
  submit_stream_chunk();
  dispatcher_.drain();
  take_feedback();
  return checkpoint_at(replicator_.progress(dispatcher_.rows_held()));
}

Checkpoint Pipeline::checkpoint_at(const StreamProgress& progress) const {
  Checkpoint checkpoint = coordinator_.last();
  progress.write_to(checkpoint);
  checkpoint.snapshot = snapshots_.progress();
  if (outlet_.requirements.stores_checkpoint)
    forget_hidden_keys(checkpoint.snapshot, config_.pipeline.transforms);
  checkpoint.from_maxwell = has_maxwell_definitions_;
  checkpoint.announces_schema = owes_announcement_;
  checkpoint.is_moved = checkpoint.stuck = false;
  return checkpoint;
}

void Pipeline::checkpoint_now() {
  save(drain_to_checkpoint());
  coordinator_.await();
}

void Pipeline::finish() { can_commit() ? checkpoint_now() : coordinator_.await(); }

void Pipeline::finish_at_undeliverable() {
  if (dispatcher_.has_failed()) return;
  // The transactions before this one are given up with it, so `seek --skip` needs its name.
  if (!can_commit()) return coordinator_.note_stuck_ahead(replicator_.tracker().group().id());
  Checkpoint checkpoint = drain_to_checkpoint();
  checkpoint.stuck = true;
  save(std::move(checkpoint));
  coordinator_.await();
}

void Pipeline::finish_after(const Error& failure) {
  const std::optional<ResumePoint>& point = dispatcher_.resume_point();
  if (!point) return;
  const bool is_stuck = dynamic_cast<const Undeliverable*>(&failure) != nullptr;
  if (outlet_.requirements.whole_transactions) {
    if (is_stuck) coordinator_.note_stuck_ahead(point->group);
    return;
  }
  dispatcher_.drain();
  Checkpoint checkpoint = checkpoint_at(point->progress);
  checkpoint.stuck = is_stuck;
  save(std::move(checkpoint));
  coordinator_.await();
}

}  // namespace rowcast
