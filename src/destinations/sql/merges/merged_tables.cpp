#include "merged_tables.h"

#include <random>
#include <thread>

#include "../history/keep_setting.h"
#include "../history/kept_columns.h"
#include "../tables/copied_shape.h"
#include "merged_shape.h"
#include "rowcast/destinations/sql/target_types.h"
#include "rowcast/io/failpoint.h"

namespace rowcast::sql {
namespace {

constexpr std::string_view kTurnPrefix = "altering:";

// Daemons that have got in each other's way must not try again at the same moment.
void pause_at_random() {
  std::random_device device;
  std::this_thread::sleep_for(std::chrono::milliseconds(std::uniform_int_distribution(10, 150)(device)));
}

}  // namespace

// The journal has finished what an earlier run began in its turn.
MergedTables::MergedTables(const CopyConfig& config, TargetSession& session, MetadataTable& metadata,
                           Tables& tables, std::function<void()> send)
    : config_(config),
      session_(session),
      metadata_(metadata),
      tables_(tables),
      send_(std::move(send)),
      turn_entry_(std::string(kTurnPrefix) + config.client_id) {
  if (session.kind().ddl_commits && !config.is_verifier && !metadata.read(turn_entry_).empty()) end_turn();
}

std::shared_ptr<const TargetTable> MergedTables::prepare(const Table& shard, TypeOrigin types,
                                                         OpenWork open_work) {
  if (types != TypeOrigin::kScript) config_.transforms.masks().require_matches(shard);
  const TableName target_name = tables_.name_of(shard.name);
  Table shape = copied_shape(shard, config_);
  for (Column& column : shape.columns) {
    if (types == TypeOrigin::kGuessed && column.type == ColumnType::kDecimal)
      column.length = column.scale = std::nullopt;
  }
  if (shape.keys.empty() && !session_.kind().log_order_column.empty() && config_.keep == Keep::kCurrent &&
      (config_.has_source || !tables_.live(shard.name))) {
    throw Error(
        "{} has no key, and {} cannot keep such rows of several shards apart. Give it a key, or leave it out "
        "of merge.",
        shard.name.quoted(), session_.kind().title);
  }
  if (session_.kind().transactions.begin.empty() && !retypings_.contains(target_name)) {
    await_others(target_name);
    tables_.forget_definitions();
    retypings_[target_name] = tables_.merges().of(target_name).retypings;
  }
  if (!fits(shape, types)) {
    // Another daemon may have done it by now.
    tables_.forget_definitions();
    if (!fits(shape, types)) change(target_name, open_work, [&] { return plan_room(shape, types); });
  }
  auto target = tables_.live(shard.name);
  refuse_other_keep(*target, config_, session_.dialect());
  return target;
}

bool MergedTables::fits(const Table& shape, TypeOrigin types) {
  const auto target = tables_.live(shape.name);
  if (!target) return false;
  const MergeRecord& record = tables_.merges().of(target->shape.name);
  return with_shard(record, shape, types, config_) == record &&
         std::ranges::all_of(shape.columns, [&](const Column& column) {
           return target->shape.find_column_in_any_case(session_.dialect().column_name(column.name))
               .has_value();
         });
}

DdlSteps MergedTables::plan_room(const Table& shape, TypeOrigin types) {
  const TableName target_name = tables_.name_of(shape.name);
  const auto target = tables_.live(shape.name);
  MergeRecord earlier = tables_.merges().of(target_name);
  if (!target) earlier = {.retypings = earlier.retypings + 1};
  MergeRecord record = with_shard(earlier, shape, types, config_);
  // The rules of sql_types speak of the source's names.
  earlier.shape.name = record.shape.name = shape.name;
  DdlSteps steps;
  if (target) {
    steps = plan_alteration(*target, earlier.shape, record);
  } else {
    const Table typed = tables_.chooser().typed(record.shape, nullptr, TableStyle::kNative);
    steps = {{session_.idle().create_namespace(target_name), target_name},
             {session_.dialect().create_table(target_name,
                                              with_added_columns(typed, config_.keep, session_.kind())),
              target_name}};
  }
  if (!config_.follows_ddl && !steps.empty()) {
    throw TargetRefused("{} has no table {} with room for {}, and sql_ddl is off. It needs: {}",
                        config_.url.shown(), session_.dialect().qualified(target_name), shape.name.quoted(),
                        steps.back().text);
  }
  steps.push_back(tables_.merges().record(target_name, record));
  return steps;
}

DdlSteps MergedTables::plan_alteration(const TargetTable& target, const Table& earlier, MergeRecord& record) {
  const Dialect& dialect = session_.dialect();
  const Table& before = target.keep == Keep::kCurrent ? target.shape : target.stored_shape;
  const DdlChange typed = tables_.chooser().typed(
      DdlChange{DdlChange::Kind::kTableAlter, earlier.name, earlier.name, nullptr,
                std::make_shared<const Table>(earlier), std::make_shared<const Table>(record.shape)},
      &target.shape, TableStyle::kNative);
  const Table fresh = tables_.chooser().typed(record.shape, nullptr, TableStyle::kNative);
  Table after = before;
  bool is_retyped = false;
  for (std::size_t i = 0; i < record.shape.columns.size(); ++i) {
    const std::string name = dialect.column_name(record.shape.columns[i].name);
    const auto place = before.find_column_in_any_case(name);
    if (!place) {
      after.columns.emplace_back(fresh.columns[i]).name = name;
    } else if (config_.follows_ddl && i < earlier.columns.size() &&
               earlier.columns[i] != record.shape.columns[i]) {
      const ColumnRole role =
          std::ranges::count(before.primary_key(), *place) > 0 ? ColumnRole::kKey : ColumnRole::kValue;
      if (dialect.column_type(typed.after->columns[i], role) ==
          dialect.column_type(before.columns[*place], role))
        continue;
      after.columns[*place] = typed.after->columns[i];
      after.columns[*place].name = before.columns[*place].name;
      is_retyped = true;
    }
  }
  record.retypings += is_retyped ? 1 : 0;
  return after == before ? DdlSteps() : plan_stored_change(tables_.tools(), before, after);
}

void MergedTables::widen(const Table& shard, const ValueGuard::Misfit& misfit) {
  const TableName target_name = tables_.name_of(shard.name);
  change(target_name, OpenWork::kReplay, [&] {
    MergeRecord record = tables_.merges().of(target_name);
    ++record.retypings;
    // The new type has to hold the values of all shards.
    ValueGuard::Misfit of_all = misfit;
    if (const auto place = record.shape.find_column_in_any_case(misfit.source->name))
      of_all.source = &record.shape.columns[*place];
    DdlSteps steps = tables_.plan_widening(shard, of_all);
    steps.push_back(tables_.merges().record(target_name, record));
    return steps;
  });
}

void MergedTables::change(const TableName& target_name, OpenWork open_work,
                          const std::function<DdlSteps()>& plan) {
  send_();
  if (open_work == OpenWork::kCommit && session_.is_in_transaction()) session_.commit({}).get();
  bool replays = session_.is_in_transaction();
  if (replays) session_.roll_back();
  take_turn(target_name);
  DdlSteps steps;
  try {
    tables_.forget_definitions();
    replays |= was_retyped(target_name);
    steps = plan();
  } catch (const Error&) {
    end_turn();
    throw;
  }
  failpoint("merge-turn");
  tables_.run("", std::move(steps));
  if (retypings_.contains(target_name)) retypings_[target_name] = tables_.merges().of(target_name).retypings;
  end_turn();
  if (replays) {
    throw TargetLost("The merged table {} has changed, for which the open transaction was undone.",
                     session_.dialect().qualified(target_name));
  }
}

// Where DDL commits by itself, a lock would not outlast a crash as the journal does. There a daemon announces
// its turn, and has it if it then sees no other's.
void MergedTables::take_turn(const TableName& target_name) {
  for (;; pause_at_random()) {
    if (session_.kind().ddl_commits) {
      await_others(target_name);
      session_.run_beside(metadata_.upsert(turn_entry_, target_name.quoted()));
      if (!other_with_turn(target_name)) return;
      end_turn();
      continue;
    }
    try {
      return session_.run(tables_.merges().lock(target_name));
    } catch (const EntryChanged&) {
      session_.roll_back();
    }
  }
}

void MergedTables::end_turn() {
  if (session_.kind().ddl_commits) return session_.run_beside(metadata_.upsert(turn_entry_, ""));
  session_.commit({}).get();
}

std::optional<std::string> MergedTables::other_with_turn(const TableName& target_name) {
  for (const auto& [entry, table] : metadata_.read_all(kTurnPrefix)) {
    if (entry != turn_entry_ && table == target_name.quoted()) return entry.substr(kTurnPrefix.size());
  }
  return std::nullopt;
}

void MergedTables::await_others(const TableName& target_name) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  for (; const auto other = other_with_turn(target_name); pause_at_random()) {
    if (std::chrono::steady_clock::now() < deadline) continue;
    throw TargetBusy(
        "The daemon with the client_id \"{}\" is altering {}. If it has stopped, start it, so that it "
        "finishes.",
        *other, session_.dialect().qualified(target_name));
  }
}

bool MergedTables::was_retyped(const TableName& target_name) {
  const auto known = retypings_.find(target_name);
  return known != retypings_.end() && known->second != tables_.merges().of(target_name).retypings;
}

void MergedTables::confirm_writes() {
  if (retypings_.empty()) return;
  send_();
  for (const auto& entry : retypings_) {
    await_others(entry.first);
    tables_.merges().forget();
    if (was_retyped(entry.first))
      throw TargetLost("Another daemon has changed a type in {}.", session_.dialect().qualified(entry.first));
  }
}

}  // namespace rowcast::sql
