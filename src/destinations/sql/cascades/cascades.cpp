#include "rowcast/destinations/sql/cascades.h"

#include "gatherer.h"
#include "rowcast/schema/details.h"

namespace rowcast::sql {

struct Cascades::Parts {
  Parts(Copy& target, CopyConfig given)
      : copy(target),
        config(std::move(given)),
        collator(config.sources),
        spellings(collator),
        damaged(copy, config),
        late_rows(collator, damaged),
        held(damaged),
        gatherer({copy, config, collator, spellings, damaged, late_rows, held}) {}

  std::span<const RowMap> observe(const RowRun& run, const Envelope& envelope) {
    const Plan& plan = run.table->plan;
    std::span<const RowMap> rows = run.rows().subspan(run.delivered_before);
    if (held.is_for(plan.table->name)) observe_held(run, envelope);
    if (rows.empty()) return rows;
    if (envelope.is_snapshot) {
      gatherer.flush();
      rows = late_rows.correct(plan, rows, first_unseen_version(envelope));
    } else if (run.checks_foreign_keys) {
      gatherer.make_way_for(plan, rows, moment_of(envelope, rows.back().xoffset));
    } else if (gatherer.reaches(plan.table->name)) {
      gatherer.flush();
    }
    spellings.note(plan, rows);
    return rows;
  }

  // The rows that the SELECT gives have a mark, and the held changes that follow them have none.
  void observe_held(const RowRun& run, const Envelope& envelope) {
    const RowMap& first = run.rows().front();
    if (envelope.is_snapshot && first.snapshot != SnapshotMark::kNone) return;
    if (gatherer.reaches(run.table->plan.table->name)) gatherer.flush();
    if (envelope.is_snapshot) return release_held(envelope.first_unseen_seqno, envelope);
    // A change that is not held shows that the snapshot was broken off.
    run.delivered_before == run.count ? held.note_change(envelope.first_seqno + first.xoffset) : held.stop();
  }

  void release_held(std::uint64_t seqno, const Envelope& next) {
    for (HeldCascades::Held& cascade : held.release(seqno))
      gatherer.carry_out(std::move(cascade), moment_of(next).version - kVersionStep);
  }

  void observe(const SnapshotMarker& marker, const Envelope& envelope) {
    const Table& table = *marker.table;
    if (marker.edge == SnapshotEdge::kComplete && held.is_for(table.name)) release_held(UINT64_MAX, envelope);
    held.stop();
    if (marker.edge == SnapshotEdge::kStart && !envelope.has_condition && has_cascades(table) &&
        (table.row_key().empty() || !copy.has_key_for(table)))
      held.start(table.name);
    late_rows.clear();
    spellings.forget(marker.table->name);  // Writes may go to another table from here on.
    if (marker.edge == SnapshotEdge::kComplete) return damaged.on_snapshot_end(marker.table->name);
    damaged.on_snapshot_start(
        *marker.table, envelope.has_condition ? SnapshotExtent::kSomeRows : SnapshotExtent::kWholeTable);
  }

  static std::uint64_t first_unseen_version(const Envelope& envelope) {
    if (envelope.first_unseen_seqno == UINT64_MAX) return UINT64_MAX;
    return moment_of({.first_seqno = envelope.first_unseen_seqno}).version;
  }

  Copy& copy;
  CopyConfig config;
  Collator collator;
  Spellings spellings;
  DamagedTables damaged;
  LateRows late_rows;
  HeldCascades held;
  CascadeGatherer gatherer;
};

Cascades::Cascades(Copy& copy, const CopyConfig& config) : parts_(std::make_unique<Parts>(copy, config)) {}

Cascades::~Cascades() = default;

std::span<const RowMap> Cascades::observe(const Change& change) {
  const Envelope& envelope = *change.envelope;
  if (const auto* run = std::get_if<RowRun>(&change.content)) return parts_->observe(*run, envelope);
  if (const auto* cascade = std::get_if<CascadeRun>(&change.content)) {
    const std::span<const RowMap> rows = cascade->run.rows();
    parts_->gatherer.take(cascade->graph, cascade->run.table->projection->plan, rows,
                          moment_of(envelope, rows.front().xoffset));
    return {};
  }
  flush();
  if (const auto* ddl = std::get_if<SchemaChange>(&change.content)) observe_schema_change(ddl->change);
  if (const auto* marker = std::get_if<SnapshotMarker>(&change.content)) parts_->observe(*marker, envelope);
  return {};
}

void Cascades::resume(const std::set<TableName>& being_read) { parts_->damaged.resume(being_read); }

void Cascades::observe_parent(const std::shared_ptr<const CascadeGraph>& graph,
                              const std::shared_ptr<const Plan>& plan, const RowMap& row, Moment moment) {
  if (row.kind != RowKind::kInsert) parts_->gatherer.take(graph, plan, {&row, 1}, moment);
}

void Cascades::observe_write(const RowMap& row, Moment moment) {
  parts_->gatherer.make_way_for(*row.plan, {&row, 1}, moment);
  parts_->spellings.note(*row.plan, {&row, 1});
}

void Cascades::observe_schema_change(const DdlChange& change) {
  flush();
  parts_->spellings.forget(change.name);
  parts_->spellings.forget(change.new_name);
  for (const auto& table : change.dropped) parts_->spellings.forget(table->name);
  if (parts_->held.is_for(change.name)) parts_->held.stop();
  parts_->damaged.follow(change);
}

void Cascades::flush() { parts_->gatherer.flush(); }

std::set<TableName> Cascades::take_changed_tables() { return parts_->gatherer.take_changed_tables(); }

void Cascades::discard() {
  parts_->gatherer.discard();
  parts_->spellings.forget_all();
}

std::vector<TargetStatement> Cascades::settle() {
  flush();
  std::vector<TargetStatement> metadata_writes;
  parts_->damaged.save(metadata_writes);
  return metadata_writes;
}

void Cascades::request_resnapshots() { parts_->damaged.request(); }

}  // namespace rowcast::sql
