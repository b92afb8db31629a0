#include "rowcast/destinations/sql/copy.h"

#include <algorithm>

#include "history/keep_setting.h"
#include "history/kept_tables.h"
#include "indexes/indexes.h"
#include "masks/new_masks.h"
#include "merges/shard_follower.h"
#include "migrations/ddl_follower.h"
#include "rowcast/base/log.h"
#include "rowcast/destinations/sql/cutover_record.h"
#include "rowcast/transform/shard_rows.h"
#include "rows/batched_set_changes.h"
#include "rows/row_versions.h"
#include "rows/row_writer.h"
#include "rows/value_guard.h"
#include "tables/copied_shape.h"
#include "tables/filled_tables.h"
#include "tables/fitting.h"
#include "tables/tables.h"

namespace rowcast::sql {

bool has_key_for(const Table& target, const Table& source) {
  const std::vector<std::size_t> key = target.row_key();
  return !key.empty() && std::ranges::none_of(key, [&](std::size_t index) {
    const Column& column = target.columns[index];
    return (column.auto_increment || column.default_kind == DefaultKind::kExpression) &&
           !source.find_column_in_any_case(column.name);
  });
}

struct Copy::Parts {
  // Binds to the target's table only when a row comes, and again after DDL.
  class Writer final : public TableWriter {
   public:
    Writer(Copy& copy, std::shared_ptr<const Plan> plan, WriteRules rules, TypeOrigin types)
        : copy_(copy),
          parts_(*copy.parts_),
          source_(plan->table),
          plan_(std::move(plan)),
          rules_(std::move(rules)),
          types_(types) {
      const TableNames& names = copy.config_.transforms.names();
      if (names.is_shard(source_->name)) plan_ = shard_.emplace(*plan_, names).plan();
    }

    std::uint64_t stored_version(std::uint64_t version) override {
      if (generation_ != parts_.tables.generation()) {
        auto target = copy_.prepare(*source_, types_);
        guard_.emplace(copy_.session_.dialect(), copy_.config_, *plan_, target);
        offset_ = parts_.offset_for(*target, version);
        checks_key_ = !shard_ && parts_.fitting.limits_key(*plan_->table, *target);
        const RowWriterSetup setup{plan_, std::move(target), copy_.config_, rules_};
        rows_ = setup.target->keep == Keep::kCurrent ? copy_.session_.dialect().make_row_writer(setup)
                                                     : parts_.kept.make_row_writer(setup);
        auto unseen = parts_.refiller.unseen_keys(plan_->table->name);
        unseen_ =
            unseen
                ? copy_.session_.dialect().make_row_writer({plan_, std::move(unseen), copy_.config_, rules_})
                : nullptr;
        generation_ = parts_.tables.generation();
      }
      return version + offset_;
    }

    void write(const RowMap& row, Moment moment, Mode mode) override {
      shard_ ? write_whole(shard_->apply(row), moment, mode) : write_whole(row, moment, mode);
    }

   private:
    void write_whole(const RowMap& row, Moment moment, Mode mode) {
      (void)stored_version(moment.version);
      if (checks_key_ && parts_.fitting.outgrows_key(row)) remove_key(moment);
      while (const auto misfit = guard_->find_misfit(row)) widen(*misfit, moment);
      moment.version += offset_;
      rows_->write(row, moment, mode, parts_.batch);
      if (unseen_) strike_off(row, moment);
      ++parts_.uncommitted_rows;
      if (parts_.batch.bytes() + parts_.kept.bytes() >= copy_.config_.batch_bytes) copy_.send();
    }

    // The sweep at the snapshot's end must leave this row's key alone.
    void strike_off(const RowMap& row, Moment moment) {
      cells_.clear();
      for (std::size_t i = 0; i < plan_->columns.size(); ++i) cells_.push_back(data_cell(row, i));
      unseen_->write({.plan = row.plan, .kind = RowKind::kDelete, .before = cells_}, moment, Mode::kMirror,
                     parts_.batch);
    }

    void widen(const ValueGuard::Misfit& misfit, Moment moment) {
      log::info("{} of {} has the value {}, which does not fit {}, so it needs a wider type in the copy.",
                quote_identifier(misfit.source->name), plan_->table->name.quoted(), misfit.value,
                misfit.target->target_type);
      shard_ ? widen_merged_table(misfit) : widen_own_table(misfit);
      (void)stored_version(moment.version);
    }

    void widen_merged_table(const ValueGuard::Misfit& misfit) {
      parts_.merged.widen(*plan_->table, misfit);
      parts_.refiller.prepare_for_widening(source_->name, *misfit.target);
    }

    void widen_own_table(const ValueGuard::Misfit& misfit) {
      TargetSession& target = copy_.session_;
      copy_.send();
      // ALTER TABLE would wait for the open transaction, which cannot commit here.
      const bool replays = target.kind().ddl_commits && target.is_in_transaction();
      if (replays) target.roll_back();
      parts_.indexes.prepare_for_widening(*plan_->table, *misfit.source);
      parts_.refiller.prepare_for_widening(plan_->table->name, *misfit.target);
      parts_.tables.run("", parts_.tables.plan_widening(*plan_->table, misfit));
      if (replays) {
        throw TargetLost("A column of {} has been widened, for which the open transaction was undone.",
                         plan_->table->name.quoted());
      }
    }

    void remove_key(Moment moment) {
      const Table& source = *plan_->table;
      log::warn("A key of {} is too long for an index in the copy, so the copy goes on without a key.",
                source.name.quoted());
      copy_.send();
      parts_.follow(parts_.tables.typed(parts_.fitting.key_removal(source, *copy_.find(source.name))), "",
                    moment);
      // A snapshot that is under way counts on the key.
      if (!copy_.is_filled(source.name)) copy_.request_resnapshot(source.name);
      (void)stored_version(moment.version);
    }

    Copy& copy_;
    Parts& parts_;
    std::shared_ptr<const Table> source_;
    std::shared_ptr<const Plan> plan_;  // For a shard, it has kSourceColumn too.
    std::optional<ShardRows> shard_;
    WriteRules rules_;
    TypeOrigin types_;
    std::unique_ptr<RowWriter> rows_;
    std::unique_ptr<RowWriter> unseen_;
    std::vector<Cell> cells_;
    std::optional<ValueGuard> guard_;
    bool checks_key_ = false;
    std::uint64_t generation_ = 0;
    std::uint64_t offset_ = 0;
  };

  explicit Parts(Copy& copy)
      : config(copy.config_),
        session(copy.session_),
        fitting(copy.config_, copy.session_.dialect()),
        versions(copy.session_.dialect().make_row_versions(copy.session_, copy.metadata_)),
        tables(copy.config_, copy.session_, copy.metadata_, *versions),
        merged(copy.config_, copy.session_, copy.metadata_, tables, [&copy] { copy.send(); }),
        filled(copy.config_, copy.session_, copy.metadata_, tables),
        indexes(copy.config_, copy.session_, copy.metadata_, tables),
        refiller(copy.config_, copy.session_, tables, indexes),
        statements(copy.session_.dialect().make_row_statements()),
        kept(copy.config_, copy.session_, copy.metadata_, *statements),
        set_changes(*statements, batch, kept, [this](const TargetTable& target, std::uint64_t version) {
          return version + offset_for(target, version);
        }) {}

  std::uint64_t offset_for(const TargetTable& target, std::uint64_t version) {
    return config.is_verifier ? 0 : versions->offset_for(target, version, tables.generation(), batch);
  }

  void follow(const DdlChange& typed, const std::string& id, Moment moment) {
    const auto closing = [&](const TargetTable& target) {
      return kept.closing(target, "1 = 1",
                          {moment.version + offset_for(target, moment.version), moment.microseconds});
    };
    DdlFollower(config, session, tables, indexes, refiller, filled, closing).follow(typed, id);
  }

  Table fit(const Table& source) {
    return fitting.fit(config.transforms.names().with_source_column(source), tables.find(source.name).get());
  }

  std::shared_ptr<const TargetTable> prepare(
      const Table& source, TypeOrigin types,
      MergedTables::OpenWork open_work = MergedTables::OpenWork::kReplay) {
    return config.transforms.names().is_shard(source.name) ? merged.prepare(fit(source), types, open_work)
                                                           : tables.prepare(fit(source), types);
  }

  const CopyConfig& config;
  TargetSession& session;
  Fitting fitting;
  std::unique_ptr<RowVersions> versions;
  Tables tables;
  MergedTables merged;
  FilledTables filled;
  Indexes indexes;
  Refiller refiller;
  Batch batch;
  std::unique_ptr<RowStatements> statements;
  KeptTables kept;
  BatchedSetChanges set_changes;
  std::uint64_t uncommitted_rows = 0;
};

Copy::Copy(CopyConfig config)
    : config_(std::move(config)),
      session_(config_.url),
      metadata_(session_, config_.is_verifier ? MetadataTable::IfMissing::kReadAsEmpty
                                              : MetadataTable::IfMissing::kCreate),
      parts_(std::make_unique<Parts>(*this)) {
  if (config_.is_verifier) return;
  refuse_after_cutover(metadata_, config_);
  NewMasks{config_, session_, parts_->tables, parts_->merged, parts_->refiller, parts_->filled}.apply();
}

Copy::~Copy() = default;

void Copy::continue_series(const std::string& name) { parts_->versions->continue_series(name); }

std::string Copy::series() const { return parts_->versions->series(); }

void Copy::continue_from_checkpoint(const std::string& entry) {
  parts_->versions->continue_from_checkpoint(config_.client_id, entry);
  const std::string checkpoint = metadata_.read(entry);
  confirm_keep_setting(config_, checkpoint, session_, metadata_, parts_->tables);
  parts_->filled.start(checkpoint);
}

std::shared_ptr<const TargetTable> Copy::find(const TableName& source) { return parts_->tables.find(source); }

std::shared_ptr<const TargetTable> Copy::prepare(const Table& source, TypeOrigin types) {
  if (types == TypeOrigin::kScript) return parts_->prepare(source, types);
  if (parts_->tables.refills().of(source.name) != nullptr) parts_->refiller.prepare(parts_->fit(source));
  if (!parts_->filled.confirm(source) && config_.fills_tables) request_resnapshot(source.name);
  if (!config_.fills_tables && !find(source.name)) request_indexes(source);
  return parts_->prepare(source, types);
}

std::unique_ptr<TableWriter> Copy::open(std::shared_ptr<const Plan> plan, WriteRules rules,
                                        TypeOrigin types) {
  return std::make_unique<Parts::Writer>(*this, std::move(plan), std::move(rules), types);
}

SetChanges& Copy::set_changes() { return parts_->set_changes; }

void Copy::truncate(const TableName& source, Moment moment) {
  const auto target = find(source);
  if (!target) return;
  refuse_other_keep(*target, config_, session_.dialect());
  if (target->keep != Keep::kCurrent || target->shard)
    return set_changes().delete_rows(*target, "1 = 1", moment);
  const Dialect& dialect = session_.dialect();
  parts_->batch.add(dialect.qualified(target->shape.name), {dialect.delete_all(target->shape.name), source});
}

void Copy::truncate_shard(const TableName& merged, const std::string& shard_id, Moment moment) {
  const auto target = find(merged);
  const auto column = target ? target->shape.find_column(kSourceColumn) : std::nullopt;
  if (!column) return;
  const Dialect& dialect = session_.dialect();
  const Column& id = target->shape.columns[*column];
  set_changes().delete_rows(*target, dialect.is_same(id, dialect.literal({Value::Kind::kText, shard_id}, id)),
                            moment);
}

void Copy::start_snapshot(const Table& source, SnapshotExtent extent, Moment moment) {
  if (extent == SnapshotExtent::kWholeTable) parts_->filled.start_snapshot(source);
  const bool is_shard = config_.transforms.names().is_shard(source.name);
  // A checkpoint stands just before each piece of a snapshot, so only rows that may come twice commit early.
  if (!source.columns.empty() && (is_shard || !parts_->tables.live(source.name)) &&
      !is_refilling(source.name))
    (void)parts_->prepare(source, TypeOrigin::kDeclared, MergedTables::OpenWork::kCommit);
  const auto target = source.columns.empty() ? find(source.name) : prepare(source);
  if (!target) return;
  if (target->keep != Keep::kCurrent) return parts_->kept.start_snapshot(*target, extent);
  send();
  parts_->refiller.start_snapshot(parts_->fit(source), extent);
  if (is_shard && extent == SnapshotExtent::kWholeTable && target->shape.primary_key().empty())
    truncate(source.name, moment);
}

void Copy::finish_snapshot(const Table& source, Moment moment) {
  parts_->filled.finish_snapshot(source.name);
  request_indexes(source);
  const auto target = find(source.name);
  if (parts_->tables.refills().of(source.name) != nullptr) {
    const Table fitted = parts_->fit(source);
    send();
    parts_->refiller.sweep(fitted, set_changes(), moment);
    send();
    parts_->refiller.finish_snapshot(fitted);
  }
  if (!target || target->keep == Keep::kCurrent) return;
  moment.version += parts_->offset_for(*target, moment.version);
  parts_->kept.finish_snapshot(*target, moment);
}

void Copy::follow(const DdlChange& change, const std::string& id, Moment moment) {
  if (!config_.has_source) config_.transforms.masks().require_following(change, *config_.filter);
  send();
  std::optional<DdlChange> fitted = parts_->fitting.fit(change, parts_->tables);
  if (config_.transforms.names().has_merges()) {
    fitted = ShardFollower(config_, session_, metadata_, parts_->tables, parts_->merged, parts_->refiller,
                           set_changes(), moment)
                 .follow(std::move(*fitted));
    send();
  }
  if (fitted) {
    const TableName from = parts_->tables.name_of(fitted->name);
    const DdlChange typed = parts_->tables.typed(*fitted);
    if (!is_refilling(typed.name)) parts_->indexes.prepare_for(typed);
    parts_->follow(typed, id, moment);
    if (config_.keep != Keep::kCurrent)
      parts_->kept.follow(from, typed.new_name.table.empty() ? from : parts_->tables.name_of(typed.new_name));
  }
  if (!parts_->filled.follow(change)) request_resnapshot(change.new_name);
  // A table that awaits its snapshot gets its indexes after that.
  if (change.after && config_.captures(change.after->name) &&
      (!config_.fills_tables || is_filled(change.after->name)))
    request_indexes(*change.after);
}

bool Copy::is_filled(const TableName& source) const {
  return !config_.has_source || (parts_->filled.is_filled(source) && !is_refilling(source));
}

bool Copy::is_refilling(const TableName& source) const { return parts_->tables.is_staged(source); }

void Copy::resume_refills(const std::set<TableName>& being_read) {
  for (const auto& [source, refill] : parts_->tables.refills().all()) {
    const bool is_orphan = !being_read.contains(source) || refill.client_id != config_.client_id;
    if (is_orphan && refill.kind == Refill::Kind::kStaging && config_.captures(source))
      request_resnapshot(source);
  }
}

FilledTables& Copy::filled_tables() { return parts_->filled; }

bool Copy::has_key_for(const Table& source) {
  const auto target = find(source.name);
  return sql::has_key_for(target ? target->shape : copied_shape(parts_->fit(source), config_), source);
}

void Copy::request_indexes(const Table& source) {
  // Readers look a merged table's rows up without kSourceColumn.
  parts_->indexes.request(parts_->fitting.fit(source, find(source.name).get()));
}

void Copy::request_resnapshot(const TableName& source) {
  parts_->tables.journal().request_resnapshot(source);
}

std::vector<TableName> Copy::take_resnapshot_requests() {
  return parts_->tables.journal().take_resnapshot_requests();
}

std::uint64_t Copy::uncommitted_rows() const { return parts_->uncommitted_rows; }

void Copy::discard() {
  parts_->batch.clear();
  parts_->kept.discard();
  parts_->tables.forget();
}

void Copy::send() {
  parts_->kept.send();
  session_.submit(parts_->batch.take(session_.kind().statement_bytes));
}

std::shared_future<void> Copy::commit(std::vector<TargetStatement> metadata_writes) {
  parts_->merged.confirm_writes();
  parts_->kept.send();
  std::vector<TargetStatement> statements = parts_->batch.take(session_.kind().statement_bytes);
  parts_->filled.save(statements);
  std::ranges::move(parts_->indexes.settle(), std::back_inserter(statements));
  std::ranges::move(metadata_writes, std::back_inserter(statements));
  std::ranges::move(parts_->tables.journal().settle(), std::back_inserter(statements));
  parts_->uncommitted_rows = 0;
  std::shared_future<void> committed = session_.commit(std::move(statements));
  if (parts_->indexes.is_due()) parts_->indexes.build();
  return committed;
}

}  // namespace rowcast::sql
