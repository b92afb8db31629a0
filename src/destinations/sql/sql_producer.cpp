#include "rowcast/destinations/sql/sql_producer.h"

#include "rowcast/base/log.h"
#include "rowcast/chunk/per_table.h"

namespace rowcast::sql {
namespace {

// Without a key, a row that changes during its table's snapshot can arrive twice. A quiet snapshot is exact.
struct KeylessSnapshot {
  static constexpr int kMostAttempts = 4;

  TableName table;
  bool is_under_way = false;
  bool is_disturbed = false;
};

class SqlProducer final : public RowProducer {
 public:
  SqlProducer(const CopyConfig& config, Cadence cadence)
      : copy_(config), entry_(checkpoint_entry(config.client_id)), cadence_(cadence) {
    copy_.continue_from_checkpoint(entry_);
  }

  [[nodiscard]] std::optional<std::string> stored_checkpoint() override {
    std::string kept = copy_.metadata().read(entry_);
    return kept.empty() ? std::nullopt : std::optional(std::move(kept));
  }

  // A change of partitions comes to a copy as a schema change, after which it reads the table again.
  void send(const Change& change) override {
    const Envelope& envelope = *change.envelope;
    if (const auto* run = std::get_if<RowRun>(&change.content)) {
      write(*run, envelope);
    } else if (const auto* ddl = std::get_if<SchemaChange>(&change.content)) {
      copy_.follow(ddl->change, ddl->sql, std::to_string(envelope.first_seqno), moment_of(envelope));
    } else if (const auto* truncation = std::get_if<Truncation>(&change.content)) {
      copy_.truncate(truncation->table->name, moment_of(envelope));
    } else if (const auto* marker = std::get_if<SnapshotMarker>(&change.content)) {
      take_marker(marker->edge, *marker->table, envelope);
    }
  }

  void flush() override { copy_.session().throw_if_failed(); }

  [[nodiscard]] Acknowledgement commit(std::string_view checkpoint) override {
    return {.await_durable = [done = copy_.commit({copy_.metadata().compare_and_set(
                                  entry_, std::string(checkpoint))})] { done.get(); }};
  }

  [[nodiscard]] Feedback take_feedback() override {
    return {copy_.uncommitted_rows() >= cadence_.batch_rows, copy_.take_resnapshot_requests()};
  }

 private:
  void write(const RowRun& run, const Envelope& envelope) {
    if (keyless_.is_under_way && !envelope.is_snapshot)
      keyless_.is_disturbed |= run.table->plan.table->name == keyless_.table;
    TableWriter& writer =
        writers_.of(*run.table, [&](const auto& projection) { return copy_.open(projection->plan); });
    for (const RowMap& row : run.rows().subspan(run.delivered_before))
      writer.write(row, moment_of(envelope, row.xoffset), TableWriter::Mode::kMirror);
  }

  void take_marker(SnapshotEdge edge, const Table& table, const Envelope& envelope) {
    if (edge == SnapshotEdge::kComplete) copy_.finish_snapshot(table, moment_of(envelope));
    if (edge == SnapshotEdge::kStart) {
      keyless_ = {table.name,
                  copy_.start_snapshot(table, envelope.has_condition ? SnapshotExtent::kSomeRows
                                                                     : SnapshotExtent::kWholeTable)};
    } else if (!std::exchange(keyless_, {}).is_disturbed) {
      attempts_.erase(table.name);
    } else if (++attempts_[table.name] < KeylessSnapshot::kMostAttempts) {
      log::info("{} has no key and changed during its snapshot, so it is copied again.", table.name.quoted());
      copy_.request_resnapshot(table.name);
    } else {
      log::warn(
          "{} has no key and keeps changing, so its copy may have rows twice. Give it a key, or run rowcast "
          "verify --repair while it is quiet.",
          table.name.quoted());
      attempts_.erase(table.name);
    }
  }

  Copy copy_;
  PerTable<TableWriter> writers_;
  std::string entry_;
  Cadence cadence_;
  KeylessSnapshot keyless_;
  std::map<TableName, int> attempts_;
};

}  // namespace

std::unique_ptr<Producer> make_producer(const CopyConfig& config, Cadence cadence) {
  return std::make_unique<SqlProducer>(config, cadence);
}

}  // namespace rowcast::sql
