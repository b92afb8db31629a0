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
#include "rowcast/schema/quoted_name.h"

namespace rowcast::sql {

bool Tables::is_staged(const TableName& source) {
  const Refill* const refill = refills_.of(source);
  return refill != nullptr && refill->kind == Refill::Kind::kStaging;
}

std::shared_ptr<const TargetTable> Tables::find(const TableName& source) {
  return is_staged(source) ? describe(refills_.of(source)->work_table) : live(source);
}

std::shared_ptr<const TargetTable> Tables::live(const TableName& source) { return describe(name_of(source)); }

std::shared_ptr<const TargetTable> Tables::describe(const TableName& target_name) {
  const auto [entry, is_new] = known_.try_emplace(target_name);
  if (!is_new) return entry->second;
  if (auto table = session_.idle().describe(target_name))
    entry->second = std::make_shared<const TargetTable>(without_added_columns(std::move(*table)));
  return entry->second;
}

TableName Tables::name_of(const TableName& source, const TableName& former) {
  const Dialect& dialect = session_.dialect();
  TableName usual = dialect.target_name_of(source);
  Owner owner = owners_.of(usual);
  if (owner.source == source.quoted()) return usual;
  TableName second = second_table_name(dialect, source);
  if (owners_.of(second).source == source.quoted() || is_reserved_table(dialect, usual)) return second;
  if (owner.source.empty() && dialect.folds_table_names() && session_.idle().describe(usual))
    owner = owners_.in_any_case(usual);
  const bool is_taken = !owner.source.empty() && !owner.is_dropped && owner.source != source.quoted() &&
                        owner.source != former.quoted() && session_.idle().describe(usual);
  return is_taken ? second : usual;
}

bool Tables::is_same(const TableName& a, const TableName& b) {
  return session_.dialect().folds_table_names() ? fold_case(a.quoted()) == fold_case(b.quoted())
                                                : owners_.key_of(a) == owners_.key_of(b);
}

// Under another hashing, the rows of the copy would not be found again, and would come twice.
void Tables::refuse_other_hashing(const TableName& source, const Table& target) {
  const Owner owner = owners_.of(target.name);
  if (owner.source.empty() || owner.hashing == hashing_of(target, source, config_)) return;
  throw Error(
      "{} in {} was written under another mask_key, mask, clear_keys or exclude_columns, and may hold values "
      "that "
      "are now to be hidden. Go back to those options, or drop that table there and fill it again.",
      source.quoted(), config_.url.shown());
}

// A table that never changes would otherwise keep its clear values without a word.
void Tables::refuse_other_masks() {
  const MaskRules& masks = config_.transforms.masks();
  if (masks.empty()) return;
  for (const auto& entry : metadata_.read_all("table:")) {
    std::string_view name = std::string_view(entry.second).substr(entry.second.find(' ') + 1);
    if (name.empty()) continue;
    const TableName source = take_quoted_table_name(name, "");
    const auto target = config_.captures(source) && masks.may_cover(source) ? live(source) : nullptr;
    if (target) refuse_other_hashing(source, target->shape);
  }
}

void Tables::refuse_clash(const TableName& source, const TableName& target_name) {
  const Owner owner = owners_.of(target_name);
  if (owner.source.empty() || owner.is_dropped || owner.source == source.quoted() || !live(source)) return;
  throw Error("{} and {} would both be the table {} in {}. Exclude one of them with the filter.",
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
  if (!target) return TableStyle::kNative;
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

void Tables::widen(const Table& source, const ValueGuard::Misfit& misfit) {
  const auto target = find(source.name);
  const std::string type = chooser_.wider_type(source, misfit);
  const Table& before = target->keep == Keep::kCurrent ? target->shape : target->stored_shape;
  Table after = before;
  after.columns[before.find_column(misfit.target->name).value_or(0)].target_type = type;
  run("", plan_stored_change(tools(), before, after));
}

void Tables::plan_create(const Table& source, IfLive if_live, DdlSteps& steps) {
  const TableName target_name = name_of(source.name);
  refuse_clash(source.name, target_name);
  if (!plan_vacate(source.name, if_live, steps)) return;
  if (target_name != session_.dialect().target_name_of(source.name)) {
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

TableName Tables::name_aside(const TableName& source) {
  constexpr std::size_t kStemUnits = 15;  // So that no target cuts the name short.
  const TableName target_name = name_of(source);
  const auto numbered = [&](std::size_t number) {
    return TableName{target_name.database,
                     fmt::format("{}_dropped_{}", first_utf16_units(target_name.table, kStemUnits), number)};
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
  known_.clear();
  ++generation_;
}

}  // namespace rowcast::sql
