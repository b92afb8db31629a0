#include "rowcast/destinations/sql/sql_producer.h"

#include "rowcast/chunk/per_table.h"
#include "rowcast/delivery/copy_inventory.h"
#include "rowcast/destinations/sql/cascades.h"
#include "rowcast/transform/copy_filter.h"
#include "rows/scripted_writer.h"
#include "tables/filled_tables.h"

namespace rowcast::sql {
namespace {

// How often to look for tables that have been dropped in the target.
constexpr std::chrono::seconds kDropCheckInterval(5);

struct OpenTable {
  std::unique_ptr<TableWriter> writer;
  CopyFilter filter;
};

class SqlProducer final : public RowProducer, public CopyInventory {
 public:
  SqlProducer(const CopyConfig& config, Cadence cadence)
      : config_(config),
        copy_(config),
        cascades_(copy_, config),
        entry_(checkpoint_entry(config.client_id)),
        cadence_(cadence) {
    if (config.script && !config.transforms.masks().empty())
      throw Error(
          "A SQL copy cannot have both javascript and mask, since the script would see clear values. Leave "
          "one out.");
    copy_.continue_from_checkpoint(entry_);
    if (config.script) script_columns_.emplace(copy_.metadata());
  }

  [[nodiscard]] std::optional<std::string> stored_checkpoint() override {
    std::string kept = copy_.metadata().read(entry_);
    return kept.empty() ? std::nullopt : std::optional(std::move(kept));
  }

  void resume(const Resumption& resumption) override {
    copy_.resume_refills(resumption.tables_being_read);
    cascades_.resume(resumption.tables_being_read);
  }

  // A change of partitions comes to a copy as a schema change, after which it reads the table again.
  void send(const Change& change) override {
    guarded([&] { take(change); });
  }

  void flush() override {
    guarded([&] {
      copy_.session().throw_if_failed();
      look_for_dropped_tables();
    });
  }

  [[nodiscard]] Acknowledgement commit(std::string_view checkpoint) override {
    const auto done = guarded([&] {
      std::vector<TargetStatement> metadata_writes = cascades_.settle();
      look_for_dropped_tables();
      if (script_columns_) script_columns_->save(metadata_writes);
      metadata_writes.push_back(copy_.metadata().compare_and_set(entry_, std::string(checkpoint)));
      return copy_.commit(std::move(metadata_writes));
    });
    return {.await_durable = [this, done] { guarded([&] { done.get(); }); }};
  }

  [[nodiscard]] Feedback take_feedback() override {
    cascades_.request_resnapshots();
    return {copy_.uncommitted_rows() >= cadence_.batch_rows, copy_.take_resnapshot_requests()};
  }

  [[nodiscard]] Filling filling_of(const Table& table) override {
    return guarded([&] { return copy_.filled_tables().filling_of(table); });
  }
  [[nodiscard]] bool confirm_filling(const TableName& table, std::uint64_t source_rows) override {
    return guarded([&] {
      copy_.send();
      return copy_.filled_tables().confirm_by_count(table, source_rows);
    });
  }
  [[nodiscard]] bool has_key_for(const Table& table) override {
    return guarded([&] { return copy_.has_key_for(table); });
  }

 private:
  // If a refusal is for a table that has been dropped in the target, a new start fills that table again.
  template <typename Work>
  std::invoke_result_t<Work> guarded(const Work& work) const {
    try {
      return work();
    } catch (const TargetRefused& refusal) {
      CopyConfig onlooker = config_;
      onlooker.is_verifier = true;
      if (!config_.fills_tables || !Copy(onlooker).filled_tables().has_lost_table()) throw;
      throw TargetLost("{}. A table has been dropped there.", refusal.what());
    }
  }

  void look_for_dropped_tables() {
    const auto now = std::chrono::steady_clock::now();
    if (!config_.fills_tables || now < next_drop_check_) return;
    next_drop_check_ = now + kDropCheckInterval;
    for (const TableName& table : copy_.filled_tables().forget_dropped()) copy_.request_resnapshot(table);
  }

  void take(const Change& change) {
    const Envelope& envelope = *change.envelope;
    const std::span<const RowMap> rows = cascades_.observe(change);
    if (const auto* run = std::get_if<RowRun>(&change.content)) {
      write(*run, rows, envelope);
    } else if (const auto* ddl = std::get_if<SchemaChange>(&change.content)) {
      copy_.follow(ddl->change, std::to_string(envelope.first_seqno), moment_of(envelope));
    } else if (const auto* truncation = std::get_if<Truncation>(&change.content)) {
      const TableName& name = truncation->table->name;
      if (!config_.script || !config_.script->process({name, "truncate", envelope}).is_suppressed)
        copy_.truncate(name, moment_of(envelope));
    } else if (const auto* marker = std::get_if<SnapshotMarker>(&change.content)) {
      take_marker(marker->edge, *marker->table, envelope);
    }
  }

  void write(const RowRun& run, std::span<const RowMap> rows, const Envelope& envelope) {
    OpenTable& table = writers_.of(*run.table, [&](const auto& projection) {
      return std::make_unique<OpenTable>(OpenTable{
          script_columns_ ? make_scripted_writer(copy_, *config_.script, *script_columns_, projection)
                          : copy_.open(projection->plan),
          CopyFilter(*config_.filter, config_.transforms, *projection->plan)});
    });
    for (const RowMap& row : rows) {
      const Moment moment = moment_of(envelope, row.xoffset);
      if (table.filter.passes_all()) {
        table.writer->write(row, moment, TableWriter::Mode::kMirror);
      } else if (const std::optional<RowMap> passed = table.filter.apply(row).change) {
        table.writer->write(*passed, moment, TableWriter::Mode::kMirror);
      }
    }
  }

  void take_marker(SnapshotEdge edge, const Table& table, const Envelope& envelope) {
    if (edge == SnapshotEdge::kComplete) return copy_.finish_snapshot(table, moment_of(envelope));
    copy_.start_snapshot(table,
                         envelope.has_condition ? SnapshotExtent::kSomeRows : SnapshotExtent::kWholeTable,
                         moment_of(envelope));
  }

  CopyConfig config_;
  Copy copy_;
  Cascades cascades_;
  std::optional<ScriptColumns> script_columns_;
  PerTable<OpenTable> writers_;
  std::string entry_;
  Cadence cadence_;
  std::chrono::steady_clock::time_point next_drop_check_ =
      std::chrono::steady_clock::now() + kDropCheckInterval;
};

}  // namespace

std::unique_ptr<Producer> make_producer(const CopyConfig& config, Cadence cadence) {
  return std::make_unique<SqlProducer>(config, cadence);
}

}  // namespace rowcast::sql
