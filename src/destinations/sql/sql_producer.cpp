#include "rowcast/destinations/sql/sql_producer.h"

#include "rowcast/base/log.h"

namespace rowcast::sql {
namespace {

std::uint64_t version_of(std::uint64_t seqno) { return (seqno + 1) * kVersionStep; }

// Without a key, a row that changes during its table's snapshot can arrive twice. A quiet snapshot is exact.
struct KeylessSnapshot {
  static constexpr int kMostAttempts = 4;

  TableName table;
  bool is_under_way = false;
  bool is_disturbed = false;
};

class CopySink final : public TableSink {
 public:
  CopySink(std::unique_ptr<TableWriter> writer, KeylessSnapshot& keyless)
      : writer_(std::move(writer)), keyless_(keyless) {}

  void send(const RowMap& row) override {
    if (keyless_.is_under_way && row.snapshot == SnapshotMark::kNone)
      keyless_.is_disturbed |= row.plan->table->name == keyless_.table;
    writer_->write(row, version_of(row.envelope->first_seqno + row.xoffset), TableWriter::Mode::kMirror);
  }

 private:
  std::unique_ptr<TableWriter> writer_;
  KeylessSnapshot& keyless_;
};

class SqlProducer final : public Producer {
 public:
  SqlProducer(const CopyConfig& config, Cadence cadence)
      : copy_(config), entry_(checkpoint_entry(config.client_id)), cadence_(cadence) {
    copy_.continue_from_checkpoint(entry_);
  }

  [[nodiscard]] bool keeps_checkpoint() const override { return true; }
  [[nodiscard]] bool keeps_transactions_whole() const override { return true; }
  [[nodiscard]] bool needs_seal_before_ddl() override { return copy_.session().kind().ddl_commits; }

  [[nodiscard]] std::optional<std::string> kept_checkpoint() override {
    std::string kept = copy_.metadata().read(entry_);
    return kept.empty() ? std::nullopt : std::optional(std::move(kept));
  }

  [[nodiscard]] std::unique_ptr<TableSink> open_table(std::shared_ptr<const Projection> projection) override {
    return std::make_unique<CopySink>(copy_.open(projection->plan), keyless_);
  }
  void send_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope) override {
    copy_.follow(change, sql, std::to_string(envelope.first_seqno));
  }
  void send_truncate(const Table& table, const Envelope& /*envelope*/) override {
    copy_.truncate(table.name);
  }
  void send_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope) override {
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
  [[nodiscard]] std::vector<TableName> take_snapshot_wishes() override {
    return copy_.take_resnapshot_requests();
  }

  void flush() override { copy_.session().throw_if_failed(); }

  [[nodiscard]] Receipt seal(std::string_view checkpoint) override {
    return {.await_durable = [done = copy_.commit({copy_.metadata().compare_and_set(
                                  entry_, std::string(checkpoint))})] { done.get(); }};
  }
  [[nodiscard]] std::chrono::milliseconds busy_seal_interval() const override { return cadence_.timeout; }
  [[nodiscard]] bool wants_seal() const override { return copy_.uncommitted_rows() >= cadence_.batch_rows; }

 private:
  Copy copy_;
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
