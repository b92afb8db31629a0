#include "shard_follower.h"

#include <fmt/format.h>

#include "../migrations/fill.h"
#include "../migrations/value_changes.h"
#include "rowcast/base/log.h"
#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {

bool ShardFollower::is_shard(const TableName& source) const {
  return config_.transforms.names().is_shard(source) && config_.captures(source);
}

std::string ShardFollower::dropped_entry(const TableName& shard) const {
  return "dropped:" + config_.transforms.names().shard_id(shard);
}

const Column* ShardFollower::copied(const Table& shard, const Column& column,
                                    const TargetTable& target) const {
  return copied_column(config_, session_.dialect(), shard.name, column, target.shape).target;
}

std::shared_ptr<const TargetTable> ShardFollower::prepare(const Table& shard) {
  return merged_.prepare(config_.transforms.names().with_source_column(shard), TypeOrigin::kDeclared,
                         MergedTables::OpenWork::kReplay);
}

std::optional<DdlChange> ShardFollower::follow(DdlChange change) {
  using enum DdlChange::Kind;
  std::erase_if(change.dropped, [&](const std::shared_ptr<const Table>& table) {
    if (is_shard(table->name)) drop(table->name);
    return is_shard(table->name);
  });
  const bool leaves = is_shard(change.name);
  const bool arrives = is_shard(change.new_name);
  if (!leaves && !arrives) return change;
  if (change.kind == kTableCreate) {
    create(change);
  } else if (change.kind == kTableDrop) {
    drop(change.name);
  } else if (change.name == change.new_name) {
    alter(change);
  } else {
    // The table has to change before any rows do. In a swap, the rows stay until those of the successor come.
    if (arrives) arrive(change);
    if (leaves && !change.is_replaced) delete_rows(change.name);
    if (!leaves && config_.captures(change.name))
      return DdlChange{kTableDrop, change.name, change.name, nullptr, change.before};
    if (!arrives && config_.captures(change.new_name)) {
      tables_.journal().request_resnapshot(change.new_name);
      return DdlChange{kTableCreate, change.new_name, change.new_name, nullptr, nullptr, change.after};
    }
  }
  return std::nullopt;
}

void ShardFollower::create(const DdlChange& change) {
  if (!change.after || change.after->sequence) return;
  prepare(*change.after);
  // The mark stays, since a replay without transactions has to find it again.
  if (change.before || !metadata_.read(dropped_entry(change.name)).empty()) delete_rows(change.name);
}

void ShardFollower::drop(const TableName& shard) {
  if (config_.drops_tables) return delete_rows(shard);
  tables_.journal().withdraw_resnapshot_request(shard);
  end_sweep(shard);
  if (!tables_.live(shard)) return;
  log::warn(
      "{} is gone from the source, and its rows stay in the copy. sql_drop_tables=true would delete them.",
      shard.quoted());
  session_.submit({metadata_.upsert(dropped_entry(shard), "rows stay")});
}

void ShardFollower::delete_rows(const TableName& shard) {
  tables_.journal().withdraw_resnapshot_request(shard);
  end_sweep(shard);
  if (const auto target = tables_.live(shard)) rows_.delete_rows(*target, "1 = 1", moment_);
}

void ShardFollower::end_sweep(const TableName& shard) {
  DdlSteps steps;
  refiller_.plan_abandon(shard, steps);
  tables_.run("", std::move(steps));
}

void ShardFollower::arrive(const DdlChange& change) {
  tables_.journal().request_resnapshot(change.new_name);
  if (change.after) clear_absent_columns(*change.after, *prepare(*change.after));
}

void ShardFollower::alter(const DdlChange& change) {
  if (change.kind == DdlChange::Kind::kOther || !change.before || !change.after) return arrive(change);
  if (!tables_.live(change.name)) return;
  const auto target = prepare(*change.after);
  bool is_known = !change.may_delete_rows;
  for (std::size_t i = 0; i < change.after->columns.size() && i < change.origins.size(); ++i)
    is_known &= follow_column(change, i, *target);
  clear_absent_columns(*change.after, *target);
  if (!is_known) tables_.journal().request_resnapshot(change.name);
}

bool ShardFollower::follow_column(const DdlChange& change, std::size_t index, const TargetTable& target) {
  const Dialect& dialect = session_.dialect();
  const Column& column = change.after->columns[index];
  const CopiedColumn to = copied_column(config_, dialect, change.name, column, target.shape);
  if (to.target == nullptr) return true;
  const std::string name = dialect.quote(to.target->name);
  const std::optional<std::size_t> origin = change.origins[index];
  // Values that were there before the change would pass for new ones.
  const bool reuses_name = change.before->find_column_in_any_case(column.name).has_value();
  if (!origin) {
    const Fill fill(column);
    if (!fill.is_exact || reuses_name) return false;
    if (!fill.value) return true;
    Buffer scratch;
    const Value value = copied_value(config_, dialect, to, fill.value->plan(), fill.value->cell(), scratch);
    if (value.kind == Value::Kind::kNull) return true;
    if (!dialect.types().holds(value, *to.target)) return false;
    const Assignment filled[] = {{name, dialect.typed(dialect.literal(value, *to.target), *to.target)}};
    rows_.update_rows(target, filled, dialect.is_same(*to.target, "NULL"), moment_);
    return true;
  }
  const Column& old = change.before->columns[*origin];
  const Column* const from = copied(*change.before, old, target);
  if (from == nullptr || (column.generated && is_computed_anew(change, index))) return false;
  CopiedValues values(session_.idle(), tables_.tools().editor, target, *from);
  const bool is_kept =
      keeps_values(old, column) || (to.form == CopiedColumn::Form::kAsItIs && values.fit(old, column));
  if (!is_kept || (old.nullable && !column.nullable && values.has_null())) return false;
  if (from == to.target) return true;
  if (reuses_name || change.after->find_column_in_any_case(old.name) ||
      from->target_type != to.target->target_type)
    return false;
  const Assignment moved[] = {{name, dialect.quote(from->name)}, {dialect.quote(from->name), "NULL"}};
  rows_.update_rows(target, moved, fmt::format("NOT ({})", dialect.is_same(*from, "NULL")), moment_);
  return true;
}

void ShardFollower::clear_absent_columns(const Table& shard, const TargetTable& target) {
  const Dialect& dialect = session_.dialect();
  std::set<std::string> present = {std::string(kSourceColumn)};
  for (const Column& column : shard.columns) {
    if (const Column* const each = copied(shard, column, target)) present.insert(each->name);
  }
  std::vector<Assignment> assignments;
  std::vector<std::string> tests;
  for (const Column& column : target.shape.columns) {
    if (!target.shard || std::ranges::count(target.shard->columns, column.name) == 0 ||
        present.contains(column.name))
      continue;
    assignments.push_back({dialect.quote(column.name), "NULL"});
    tests.push_back(dialect.is_same(column, "NULL"));
  }
  // A script's columns are in no definition.
  if (!assignments.empty() && !config_.script)
    rows_.update_rows(target, assignments, fmt::format("NOT ({})", all_of(tests)), moment_);
}

}  // namespace rowcast::sql
