#include "tables.h"

#include <fmt/format.h>

#include <numeric>

#include "../history/keep_setting.h"
#include "../history/kept_columns.h"
#include "copied_shape.h"
#include "names.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/base/utf16.h"

namespace rowcast::sql {
namespace {

const Column& source_column_of(const TargetTable& merged, const Dialect& dialect) {
  const auto place = merged.shape.find_column(kSourceColumn);
  const std::vector<std::size_t> key = merged.shape.row_key();
  if (place && (key.empty() || std::ranges::count(key, *place) > 0)) return merged.shape.columns[*place];
  throw Error(
      "The table {} has no column {} in its key, so merge cannot keep shards apart in it. Rename or drop it "
      "there, or merge into another name.",
      dialect.qualified(merged.shape.name), kSourceColumn);
}

// A number follows it in the names of the copies of dropped tables.
TableName stem_aside(const TableName& target_name) {
  constexpr std::size_t kStemUnits = 15;  // So that no target cuts the name short.
  return {target_name.database, fmt::format("{}_dropped_", first_utf16_units(target_name.table, kStemUnits))};
}

}  // namespace

bool Tables::is_staged(const TableName& source) {
  const Refill* const refill = refills_.of(source);
  return refill != nullptr && refill->kind == Refill::Kind::kStaging;
}

std::shared_ptr<const TargetTable> Tables::find(const TableName& source) {
  return is_staged(source) ? describe(refills_.of(source)->work_table) : live(source);
}

std::shared_ptr<const TargetTable> Tables::live(const TableName& source) {
  auto table = describe(name_of(source));
  if (!table || !names().is_shard(source)) return table;
  std::shared_ptr<const TargetTable>& known = shards_[source];
  if (known) return known;
  const Dialect& dialect = session_.dialect();
  Shard shard{names().shard_id(source)};
  const Column& id = source_column_of(*table, dialect);
  shard.condition =
      fmt::format("{} = {}", dialect.exact(id), dialect.literal({Value::Kind::kText, shard.id}, id));
  for (const Column& column : merges_.of(table->shape.name).shape.columns) {
    if (const auto place = table->shape.find_column_in_any_case(dialect.column_name(column.name)))
      shard.columns.push_back(table->shape.columns[*place].name);
  }
  TargetTable part = *table;
  part.shard = std::move(shard);
  return known = std::make_shared<const TargetTable>(std::move(part));
}

std::shared_ptr<const TargetTable> Tables::describe(const TableName& target_name) {
  const auto [entry, is_new] = known_.try_emplace(target_name);
  if (!is_new) return entry->second;
  if (auto table = session_.idle().describe(target_name))
    entry->second = std::make_shared<const TargetTable>(without_added_columns(std::move(*table)));
  return entry->second;
}

TableName Tables::name_of(const TableName& source, const TableName& former) {
  const Dialect& dialect = session_.dialect();
  const TableName published = names().of(source);
  TableName usual = dialect.target_name_of(published);
  if (names().is_shard(source))
    return is_reserved_table(dialect, usual) ? second_table_name(dialect, published) : usual;
  Owner owner = owners_.of(usual);
  if (owner.source == source.quoted()) return usual;
  TableName second = second_table_name(dialect, published);
  if (owners_.of(second).source == source.quoted() || is_reserved_table(dialect, usual)) return second;
  if (owner.source.empty() && dialect.folds_table_names() && session_.idle().describe(usual))
    owner = owners_.in_any_case(usual);
  const bool is_taken = !owner.source.empty() && !owner.is_dropped && owner.source != source.quoted() &&
                        owner.source != former.quoted() && session_.idle().describe(usual);
  // A name that a rule has chosen never gives way, so its clash is refused.
  return is_taken && published == source ? second : usual;
}

bool Tables::is_same(const TableName& a, const TableName& b) {
  return session_.dialect().folds_table_names() ? fold_case(a.quoted()) == fold_case(b.quoted())
                                                : owners_.key_of(a) == owners_.key_of(b);
}

// Under another hashing, the rows of the copy would not be found again, and would come twice.
void Tables::refuse_other_hashing(const TableName& source, const Table& target) {
  const Owner owner = owners_.of(target.name);
  if (!owner.source.empty() && owner.hashing != hashing_of(target, source, config_))
    fail_on_other_hashing(source, config_);
}

void Tables::refuse_clash(const TableName& source, const TableName& target_name) {
  const Owner owner = owners_.of(target_name);
  if (owner.source.empty() || owner.is_dropped || owner.source == source.quoted() || !live(source)) return;
  throw Error(
      "{} and {} would both be the table {} in {}. Rename or exclude one of them, or put both into a new "
      "table with merge.",
      owner.source, source.quoted(), session_.dialect().qualified(target_name), config_.url.shown());
}

std::shared_ptr<const TargetTable> Tables::prepare(const Table& source, TypeOrigin types) {
  const TableName target_name = name_of(source.name);
  refuse_clash(source.name, target_name);
  const auto present =
      owners_.of(target_name).is_dropped && config_.follows_ddl ? nullptr : find(source.name);
  if (!present && types != TypeOrigin::kScript) config_.transforms.masks().require_matches(source);
  if (present) refuse_other_hashing(source.name, present->shape);
  if (present) refuse_other_keep(*present, config_, session_.dialect());
  Table shape = copied_shape(
      chooser_.typed(source, present ? &present->shape : nullptr, style_of(source.name)), config_,
      present ? hidden_key_in(present->shape, source, config_, session_.dialect()) : HiddenKey::kKept);
  for (Column& column : shape.columns) {
    if (types == TypeOrigin::kGuessed && column.type == ColumnType::kDecimal)
      column.length = column.scale = std::nullopt;
  }
  if (!find(source.name) && !config_.follows_ddl) {
    throw TargetRefused("{} has no table {}, and sql_ddl is off", config_.url.shown(),
                        session_.dialect().qualified(target_name));
  }
  DdlSteps steps;
  if (!present) {
    plan_create(shape, IfLive::kKeep, steps);
    if (!config_.has_source && shape.keys.empty())
      log::info("The messages of {} name no key, so its copy has none.", source.name.quoted());
  } else if (owners_.of(target_name).source.empty()) {
    steps.push_back(owners_.record(
        target_name,
        {.source = source.name.quoted(), .hashing = hashing_of(present->shape, source.name, config_)}));
  }
  for (const DdlStep& step : steps) session_.run_beside({step.text, source.name});
  if (!steps.empty()) known_.erase(target_name);
  add_columns(shape, *find(source.name));
  return find(source.name);
}

void Tables::add_columns(const Table& shape, const TargetTable& target) {
  const Dialect& dialect = session_.dialect();
  const TableName target_name = target.shape.name;
  std::vector<std::string> statements;
  Table widened = target.shape;
  for (const Column& column : shape.columns) {
    if (target.shape.find_column_in_any_case(dialect.column_name(column.name))) continue;
    if (!config_.follows_ddl) {
      throw TargetRefused(
          "{} lacks the column {}, and sql_ddl is off; add it, or leave it out with exclude_columns",
          dialect.qualified(target_name), dialect.quote(column.name));
    }
    statements.push_back(dialect.add_column(target_name, column, "NULL").front());
    widened.columns.push_back(column);
  }
  if (statements.empty()) return;
  if (Owner owner = owners_.of(target_name); !owner.source.empty()) {
    const std::string hashing = hashing_of(widened, shape.name, config_);
    if (std::exchange(owner.hashing, hashing) != hashing)
      statements.push_back(owners_.record(target_name, owner).text);
  }
  // ALTER TABLE would wait for the open transaction, which cannot commit here.
  const bool replays = session_.kind().ddl_commits && session_.is_in_transaction();
  if (replays) session_.roll_back();
  for (const std::string& text : statements) session_.run_beside({text, shape.name});
  if (replays)
    throw TargetLost("{} has got new columns, for which the open transaction was undone.",
                     dialect.qualified(target_name));
  known_.erase(target_name);
  ++generation_;
}

TableStyle Tables::style_of(const TableName& source) {
  const auto target = live(source);
  if (!target || target->shard) return TableStyle::kNative;
  const Owner owner = owners_.of(target->shape.name);
  return owner.is_dropped ? TableStyle::kNative : owner.style;
}

DdlChange Tables::typed(const DdlChange& change) {
  if (!config_.follows_ddl || !change.after || !config_.captures(change.after->name)) return change;
  const bool is_made_anew = change.kind == DdlChange::Kind::kTableCreate || !config_.captures(change.name);
  const auto present = is_made_anew ? nullptr : find(change.name);
  if (!present || owners_.of(present->shape.name).is_dropped)
    return chooser_.typed(change, nullptr, TableStyle::kNative);
  return chooser_.typed(change, &present->shape, style_of(change.name));
}

DdlChange Tables::typed_as_live(const DdlChange& change) {
  const auto untyped = [](Table table) {
    for (Column& column : table.columns) column.target_type.clear();
    return std::make_shared<const Table>(std::move(table));
  };
  DdlChange plain = change;
  plain.before = untyped(*change.before);
  plain.after = untyped(*change.after);
  const auto present = live(change.name);
  return chooser_.typed(std::move(plain), &present->shape, owners_.of(present->shape.name).style);
}

DdlSteps Tables::plan_widening(const Table& source, const ValueGuard::Misfit& misfit) {
  const auto target = find(source.name);
  const std::string type = chooser_.wider_type(source, misfit);
  const Table& before = target->keep == Keep::kCurrent ? target->shape : target->stored_shape;
  Table after = before;
  after.columns[before.find_column(misfit.target->name).value_or(0)].target_type = type;
  return plan_stored_change(tools(), before, after);
}

void Tables::plan_create(const Table& source, IfLive if_live, DdlSteps& steps) {
  const TableName target_name = name_of(source.name);
  refuse_clash(source.name, target_name);
  if (!plan_vacate(source.name, if_live, steps)) return;
  if (target_name != session_.dialect().target_name_of(names().of(source.name))) {
    log::warn("The copy of {} is {}, because its own name is taken or reserved there.", source.name.quoted(),
              session_.dialect().qualified(target_name));
  }
  steps.push_back({session_.idle().create_namespace(target_name), target_name});
  steps.push_back({session_.dialect().create_table(target_name,
                                                   with_added_columns(source, config_.keep, session_.kind())),
                   target_name});
  steps.push_back(owners_.record(target_name, {.source = source.name.quoted(),
                                               .is_made = true,
                                               .hashing = hashing_of(source, source.name, config_),
                                               .style = TableStyle::kNative}));
}

// A table that the source no longer has makes way, under another name.
bool Tables::plan_vacate(const TableName& source, IfLive if_live, DdlSteps& steps) {
  const TableName target_name = name_of(source);
  if (!live(source)) return true;
  if (if_live == IfLive::kKeep && !owners_.of(target_name).is_dropped) return false;
  config_.drops_tables ? plan_drop(target_name, steps) : plan_rename(target_name, name_aside(source), steps);
  steps.push_back(refills_.record_vacancy(owners_.key_of(target_name), std::nullopt));
  return true;
}

std::vector<TableName> Tables::names_aside(const TableName& source) {
  const TableName stem = stem_aside(name_of(source));
  std::vector<TableName> names;
  for (const auto& row : session_.idle().query(std::string(session_.kind().list_tables))) {
    TableName name{row[0].value_or(""), row[1].value_or("")};
    if (name.database == stem.database && name.table.starts_with(stem.table) &&
        owners_.of(name).source.empty())
      names.push_back(std::move(name));
  }
  return names;
}

TableName Tables::name_aside(const TableName& source) {
  const TableName target_name = name_of(source);
  const auto numbered = [stem = stem_aside(target_name)](std::size_t number) {
    return TableName{stem.database, stem.table + std::to_string(number)};
  };
  const auto is_taken = [&](std::size_t number) {
    return numbered(number) == target_name || session_.idle().describe(numbered(number));
  };
  // A table that is made and dropped all day has many such names, so they are not tried one by one.
  std::size_t free = 1;
  while (is_taken(free)) free *= 2;
  for (std::size_t taken = free / 2; free - taken > 1;) {
    const std::size_t middle = std::midpoint(taken, free);
    (is_taken(middle) ? taken : free) = middle;
  }
  TableName aside = numbered(free);
  log::warn("The copy of the earlier {} is now {}.", source.quoted(), session_.dialect().qualified(aside));
  return aside;
}

void Tables::plan_rename(const TableName& from, const TableName& to, DdlSteps& steps) {
  if (from == to || (session_.dialect().folds_table_names() && is_same(from, to))) return;
  steps.push_back({session_.idle().create_namespace(to), to});
  for (std::string& text : session_.dialect().rename_table(from, to))
    steps.push_back({std::move(text), from});
  plan_new_versions(to, steps);
}

void Tables::plan_drop(const TableName& target_name, DdlSteps& steps) {
  steps.push_back({"DROP TABLE " + session_.dialect().qualified(target_name), target_name});
}

void Tables::plan_new_versions(const TableName& target_name, DdlSteps& steps) {
  for (TargetStatement& statement : versions_.forget(target_name))
    steps.push_back({std::move(statement.text), target_name});
}

void Tables::run(const std::string& id, DdlSteps steps) {
  std::erase_if(steps, [](const DdlStep& step) { return step.text.empty() && step.before.empty(); });
  if (steps.empty()) return;
  journal_.run(id, std::move(steps));
  forget_definitions();
}

}  // namespace rowcast::sql
