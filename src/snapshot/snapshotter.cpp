#include "snapshotter.h"

#include "rowcast/base/log.h"

namespace rowcast {
namespace {

bool lacks_a_column(std::span<const Cell> image) {
  return std::ranges::any_of(image, [](const Cell& cell) { return cell.state == Cell::State::kAbsent; });
}

bool names_table(const Statement& statement, const Schema& schema, const TableName& table) {
  const TableName key = schema.key_of(table);
  const auto is_it = [&](const TableName& name) { return schema.key_of(name) == key; };
  const auto bears_on_it = [&](const NameEffect& effect) {
    return is_it(effect.name) || is_it(effect.new_name) || effect.kind == NameEffect::Kind::kRedefinesAll ||
           (effect.kind == NameEffect::Kind::kEmptiesDatabase && is_it({effect.name.database, table.table}));
  };
  return std::ranges::any_of(statement.effects, bears_on_it) ||
         std::ranges::any_of(statement.written, is_it) || std::ranges::any_of(statement.repartitioned, is_it);
}

}  // namespace

Snapshotter::Snapshotter(const DaemonConfig& config, const SchemaHistory& history, const Source* source,
                         std::unique_ptr<SnapshotRequests> requests, SnapshotProgress progress,
                         CopyInventory* copy, PipelineMetrics& metrics)
    : config_(config.pipeline),
      history_(history),
      source_(source),
      metrics_(metrics),
      requests_(std::move(requests)),
      initial_tables_(source, history.schema, config_.filter),
      rate_(config.snapshot_rows_per_second),
      progress_(std::move(progress)),
      connections_(config_.snapshot_connections),
      prefetches_(config.snapshot_rows_per_second == 0) {
  if (copy == nullptr || source == nullptr) return;
  upkeep_.emplace(config_, history.schema, *source, *copy, progress_);
  // The filter or the copy may have changed since the last run, so every table is looked at again.
  if (config.initial_snapshot) progress_.initial_after.emplace();
}

void Snapshotter::learn_schema() {
  if (prefetch_) prefetch_->forget_if([](const TableName&) { return true; });
  if (upkeep_) upkeep_->forget_merge_tables();
  follow_up();
}

void Snapshotter::follow_up() {
  if (upkeep_) upkeep_->learn_merge_tables();
}

void Snapshotter::note_ignored_write(const TableName& table) {
  if (upkeep_) upkeep_->note_write(table);
}

bool Snapshotter::advance(const StreamPlace& stream) {
  const Clock::time_point now = Clock::now();
  has_sent_ = false;
  if (now < next_attempt_ || history_.schema.has_edits()) return false;
  if (count_ && count_->is_over(stream.position)) take_count();
  // A copy can keep asking for jobs, which must not hold up the tables that it still lacks.
  if ((std::exchange(has_ended_job_, false) && upkeep_) || progress_.jobs.empty()) take_initial_table();
  if (progress_.jobs.empty()) {
    interrupt();
    return false;
  }
  // What has been prefetched would wait for the stream.
  if (prefetch_ && is_behind(stream)) prefetch_->forget_if([](const TableName&) { return true; });
  if (!copy_ && prefetch_ && prefetch_->is_pending(progress_.jobs.front().table, stream)) return false;
  try {
    if (!copy_) start_copy(stream);
    const TableSnapshot::Step step = copy_->advance(stream, scout_ ? &*scout_ : nullptr);
    if (step == TableSnapshot::Step::kDone) end_job(copy_->job().id);
    return has_sent_ = step == TableSnapshot::Step::kHasMessages;
  } catch (const SnapshotRefused& refusal) {
    interrupt();
    give_up(refusal);
  } catch (const SnapshotInterrupted& loss) {
    log::warn("{} The snapshot of {} goes on in a second.", loss.what(),
              progress_.jobs.front().table.quoted());
    log::show_trouble("The snapshot of " + progress_.jobs.front().table.quoted() +
                      " was interrupted, and goes on. The log has the cause.");
    if (dynamic_cast<const SnapshotCrowded*>(&loss) != nullptr) use_one_connection();
    interrupt();
    next_attempt_ = now + std::chrono::seconds(1);
  }
  return false;
}

std::chrono::milliseconds Snapshotter::patience() const {
  using namespace std::chrono_literals;
  if (has_sent_) return 0ms;
  if (awaits_server() || (prefetch_ && !copy_)) return 1ms;
  return has_work() ? 5ms : std::chrono::milliseconds::max();
}

// The checkpoint that came first may have brought a request to start the job over.
void Snapshotter::begin_messages(std::uint64_t first_seqno, const StreamPlace& stream) {
  if (copy_) copy_->begin_messages({stream.position.at, history_.id, first_seqno}, stream);
}

bool Snapshotter::fill(Chunk& chunk, std::size_t full_bytes) {
  if (!copy_) return true;
  const SnapshotJob& job = copy_->job();
  const std::uint64_t rows_before = job.rows;
  if (!copy_->fill(chunk, full_bytes)) return false;
  if (const std::uint64_t rows = job.rows - rows_before; rows > 0) {
    metrics_.rows.add(rows);
    metrics_.rows_of(job.table).add(rows);
    progress_.initial_has_rows |= job.request == 0;
  }
  if (!copy_->is_complete()) return true;
  if (!job.only_rereads) log::info("The snapshot of {} is complete: {} rows.", job.table.quoted(), job.rows);
  if (job.request != 0) finish_request(job, "");
  end_job(job.id);
  return true;
}

void Snapshotter::finish_request(const SnapshotJob& job, std::string failure) {
  progress_.finished_request = job.request;
  progress_.finished_rows = job.rows;
  progress_.failure = std::move(failure);
  next_poll_ = {};
}

void Snapshotter::end_job(std::uint64_t id) {
  // Unless it has read to its end, its session may still be inside a SELECT.
  if (copy_ && copy_->job().id == id) copy_->is_complete() && !awaits_server() ? copy_.reset() : interrupt();
  progress_.jobs.erase(std::ranges::find(progress_.jobs, id, &SnapshotJob::id));
  has_ended_job_ = true;
}

void Snapshotter::interrupt() {
  copy_.reset();
  prefetch_.reset();
  reader_.reset();
  scout_.reset();
}

void Snapshotter::copy_again(const TableName& table) {
  const auto job = std::ranges::find_if(progress_.jobs, [&](const SnapshotJob& each) {
    return each.table == table && each.request == 0 && !each.only_rereads;
  });
  if (job == progress_.jobs.end()) return progress_.add({.table = table});
  if (job == progress_.jobs.begin()) interrupt();
  job->key_order.clear();
}

void Snapshotter::start_copy(const StreamPlace& stream) {
  SnapshotJob& job = progress_.jobs.front();
  if (config_.filter.withholds(job.table)) {
    throw SnapshotRefused(
        "it is one of the server's own tables, which are published only if the filter names their database");
  }
  if (const LoggedDatabases& logged = source_->logged_databases(); !logged.has(job.table.database)) {
    throw SnapshotRefused(
        "{} keeps its changes out of the binlog, so a copy would go stale; `rowcast dump --table` prints its "
        "rows once",
        logged.setting());
  }
  if (!reader_) reader_.emplace(*source_, config_.snapshot_chunk_bytes(), connections_);
  if (!scout_ && connections_ > 1) scout_.emplace(*source_);
  TableSnapshot::Neighbours neighbours{progress_.initial_has_rows};
  if (job.request == 0 && progress_.initial_after) {
    const std::vector<TableName> later = initial_tables_.after(
        *progress_.initial_after, TablePrefetch::kBatchTables + (upkeep_ ? 0 : LaterRows::kMostTables));
    if (!upkeep_) neighbours.later = later;
    if (!prefetch_ && prefetches_) {
      prefetch_.emplace(history_.schema, reader_->spares(), config_.snapshot_chunk_bytes(),
                        upkeep_ ? Consumer::kCopy : Consumer::kMessages);
    }
    if (prefetch_ && !job.started && !job.only_rereads) neighbours.head = prefetch_->take(job.table, stream);
    if (prefetch_ && !is_behind(stream)) prefetch_->request(*progress_.initial_after, later, stream);
  }
  copy_.emplace(job, config_, history_.schema.find(job.table), *reader_, rate_, std::move(neighbours),
                upkeep_ ? &upkeep_->copy() : nullptr, stream);
}

std::set<TableName> Snapshotter::tables_with_jobs() const {
  std::set<TableName> tables;
  for (const SnapshotJob& job : progress_.jobs) tables.insert(job.table);
  return tables;
}

void Snapshotter::take_initial_table() {
  if (!progress_.initial_after || history_.capture_pending || count_) return;
  // A copy is asked about each table, so the stream gets its turn in between.
  constexpr std::size_t kTablesAtOnce = 32;
  const std::vector<TableName> next =
      initial_tables_.after(*progress_.initial_after, upkeep_ ? kTablesAtOnce : 1);
  if (next.empty() && progress_.jobs.empty()) {
    log::info("The initial snapshot is complete.");
    return progress_.initial_after.reset();
  }
  for (const TableName& name : next) {
    const CopyInventory::Filling filling = filling_of(name);
    if (filling == CopyInventory::Filling::kUnknown) {
      count_.emplace(*source_, name);
      return;
    }
    progress_.initial_after = name;
    if (filling == CopyInventory::Filling::kLacking)
      return upkeep_ ? upkeep_->refill(name) : progress_.add({.table = name});
  }
}

CopyInventory::Filling Snapshotter::filling_of(const TableName& name) {
  if (!upkeep_) return CopyInventory::Filling::kLacking;
  const auto table = history_.schema.find(name);
  return upkeep_->copy().filling_of(table ? *table : Table{.name = name});
}

// A table that was never filled has fewer rows than its source. Deletes can make another look so, at no harm.
void Snapshotter::take_count() {
  const TableName name = count_->table();
  const std::optional<std::uint64_t> rows = count_->rows();
  count_.reset();
  if (upkeep_ && (!rows || !upkeep_->copy().confirm_filling(name, *rows))) upkeep_->refill(name);
  progress_.initial_after = name;
}

void Snapshotter::give_up(const SnapshotRefused& refusal) {
  const SnapshotJob job = progress_.jobs.front();
  if (job.request == 0) {
    throw Error(
        "Cannot take the snapshot of {}: {}. Let the account SELECT from it, or exclude it with the filter; "
        "the snapshot then goes on where it is.",
        job.table.quoted(), refusal.what());
  }
  log::warn("Bootstrap request {} for {} has failed: {}.", job.request, job.table.quoted(), refusal.what());
  log::show_trouble("A bootstrap of " + job.table.quoted() +
                    " has failed. The log has the cause: fix it, and ask again.");
  finish_request(job, refusal.what());
  abandon(job);
}

// A copy without a key has not been given the changes since the job's start, so it cannot do without the
// rows.
void Snapshotter::abandon(const SnapshotJob& job) {
  if (upkeep_ && job.started && job.key_columns.empty() && job.where.empty()) upkeep_->refill(job.table);
  end_job(job.id);
}

void Snapshotter::attend_to_requests() {
  next_poll_ = Clock::now() + std::chrono::milliseconds(500);
  const auto is_wanted = [&](const SnapshotJob& job) {
    return job.request != 0 ||
           (config_.filter.may_copy(job.table) && source_->logged_databases().has(job.table.database));
  };
  while (!progress_.jobs.empty() && !is_wanted(progress_.jobs.front())) end_job(progress_.jobs.front().id);
  if (!requests_) return;
  try {
    update_requests();
    requests_failing_ = false;
  } catch (const Error& failure) {
    if (!std::exchange(requests_failing_, true))
      log::warn("Cannot attend to bootstrap requests for now: {}", failure.what());
  }
}

void Snapshotter::update_requests() {
  using Stage = SnapshotRequest::Stage;
  if (progress_.finished_request != 0) {
    requests_->report({.id = progress_.finished_request,
                       .stage = Stage::kOver,
                       .rows = progress_.finished_rows,
                       .expected_rows = progress_.finished_rows,
                       .failure = progress_.failure});
    progress_.finished_request = progress_.finished_rows = 0;
    progress_.failure.clear();
  }
  if (progress_.jobs.empty()) {
    const std::vector<SnapshotRequest> due = requests_->due();
    if (!due.empty()) progress_.add({0, due[0].id, due[0].table, due[0].where, due[0].comment});
  }
  if (progress_.jobs.empty() || progress_.jobs.front().request == 0) return;
  const SnapshotJob& job = progress_.jobs.front();
  const std::optional<SnapshotRequest> request = requests_->find(job.request);
  if (!request || request->stage == Stage::kOver) {
    log::info("Bootstrap request {} for {} was withdrawn after {} rows.", job.request, job.table.quoted(),
              job.rows);
    abandon(job);
  } else if (request->stage == Stage::kWaiting || request->rows != job.rows) {
    requests_->report(
        {.id = job.request, .stage = Stage::kRunning, .rows = job.rows, .expected_rows = job.expected_rows});
  }
}

void Snapshotter::observe(const Statement& statement) {
  const Schema& schema = history_.schema;
  if (!progress_.jobs.empty() && names_table(statement, schema, progress_.jobs.front().table)) interrupt();
  if (prefetch_)
    prefetch_->forget_if([&](const TableName& name) { return names_table(statement, schema, name); });
  std::vector<TableName> displaced;
  for (SnapshotJob& job : progress_.jobs) {
    if (auto name = follow_renames(job, statement)) displaced.push_back(std::move(*name));
  }
  for (const TableName& name : displaced) copy_again(name);
  if (upkeep_) upkeep_->observe(statement);
  if (!progress_.initial_after) return;
  for (const TableName& name : initial_tables_.follow_renames(statement, *progress_.initial_after))
    copy_again(name);
}

// A job goes with its table, unless another table takes that name, as in an online schema change.
// Then this returns the table's new name, if its rows are still owed under that.
std::optional<TableName> Snapshotter::follow_renames(SnapshotJob& job, const Statement& statement) const {
  const Schema& schema = history_.schema;
  TableName name = job.table;
  bool is_replaced = false;
  for (const auto& [from, to] : statement.renames) {
    const bool moves_it = schema.key_of(from) == schema.key_of(name);
    if (moves_it) name = to;
    if (schema.key_of(from) == schema.key_of(job.table)) is_replaced = false;
    if (schema.key_of(to) == schema.key_of(job.table)) is_replaced = !moves_it;
  }
  const Filter& filter = config_.filter;
  if (is_replaced) {
    job.key_order.clear();
    if (job.request == 0 && filter.may_copy(name)) return name;
  } else if (filter.may_include_rows(name) || !filter.may_include_rows(job.table)) {
    job.table = name;
  }
  return std::nullopt;
}

void Snapshotter::observe(Chunk& chunk) {
  if (progress_.jobs.empty() && !upkeep_ && !prefetch_) return;
  for (Change& change : chunk.changes()) {
    // Until the schema is captured, CREATE TABLE IF NOT EXISTS may name a table that has rows.
    if (const auto* ddl = std::get_if<SchemaChange>(&change.content);
        ddl != nullptr && ddl->change.kind == DdlChange::Kind::kTableCreate && upkeep_ &&
        progress_.initial_after && history_.has_unconfirmed_tables)
      upkeep_->refill(ddl->change.name);
    if (const auto* cascade = std::get_if<CascadeRun>(&change.content); cascade != nullptr && copy_) {
      if (TouchLog* const touches = copy_->touches())
        touches->note_cascade(*cascade->run.committed_at, change.seqno());
    }
    if (prefetch_ && std::holds_alternative<CascadeRun>(change.content)) prefetch_->note_cascade();
    auto* run = std::get_if<RowRun>(&change.content);
    if (run == nullptr) continue;
    if (prefetch_) prefetch_->note_write(run->table->plan.table->name);
    if (upkeep_) upkeep_->observe(*run);
    hold_back(*run, *change.envelope);
    if (progress_.jobs.empty() || !watches(run->table->plan)) continue;
    for (const RowMap& row : run->rows()) observe(row, *run->committed_at);
  }
}

void Snapshotter::hold_back(RowRun& run, const Envelope& envelope) {
  HeldChanges* const held = copy_ ? copy_->held_changes() : nullptr;
  const Schema& schema = history_.schema;
  if (held == nullptr || schema.key_of(run.table->plan.table->name) != schema.key_of(copy_->job().table))
    return;
  held->add(run, envelope);
  run.delivered_before = run.count;
}

bool Snapshotter::watches(const Plan& plan) {
  SnapshotJob& job = progress_.jobs.front();
  const Schema& schema = history_.schema;
  if (job.key_order.empty() || schema.key_of(plan.table->name) != schema.key_of(job.table)) return false;
  key_columns_.clear();
  for (const std::string& name : job.key_columns) {
    if (const auto column = plan.table->find_column(name)) key_columns_.push_back(*column);
  }
  if (key_columns_.size() == job.key_columns.size()) return true;
  interrupt();
  job.key_order.clear();
  return false;
}

void Snapshotter::observe(const RowMap& row, const Coordinates& committed_at) {
  SnapshotJob& job = progress_.jobs.front();
  TouchLog* const touches = copy_ ? copy_->touches() : nullptr;
  const bool is_partial = lacks_a_column(row.after);
  if (!is_partial && (touches == nullptr || touches->is_spoilt())) return;
  const bool knows_keys =
      (row.before.empty() || read_key(*row.plan, key_columns_, row.before, {}, old_key_)) &&
      (row.after.empty() || read_key(*row.plan, key_columns_, row.after, row.before, new_key_));
  const bool moves = knows_keys && row.kind == RowKind::kUpdate && old_key_ != new_key_;
  // It may have left the part that is still to be read, and consumers have only its changed columns.
  if (moves && is_partial && !job.key_order.empty()) job.rereads.insert(new_key_);
  if (job.rereads.size() > TableSnapshot::kMostRereads + 2 * RateLimiter::kMostChunkRows) {
    job.rereads.clear();
    job.key_order.clear();
    job.only_rereads = false;
    return interrupt();
  }
  if (touches == nullptr) return;
  if (!knows_keys) return touches->spoil();
  if (moves || row.kind == RowKind::kDelete) touches->note(committed_at, old_key_, true);
  if (row.kind != RowKind::kDelete) touches->note(committed_at, new_key_, !is_partial);
}

}  // namespace rowcast
