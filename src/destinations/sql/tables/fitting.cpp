#include "fitting.h"

#include <set>

#include "../history/kept_columns.h"
#include "names.h"
#include "rowcast/row/value_text.h"

namespace rowcast::sql {
namespace {

// No number, date or time takes more in an index.
constexpr std::size_t kMostScalarKeyBytes = 40;

void remove_unique_keys(Table& table) {
  for (Key& key : table.keys) key.kind = KeyKind::kIndex;
}

void rename_column(Table& table, Column& column, const std::string& name) {
  for (Key& key : table.keys) std::ranges::replace(key.columns, column.name, name);
  for (ForeignKey& key : table.foreign_keys) std::ranges::replace(key.columns, column.name, name);
  column.name = name;
}

std::uint32_t prefix_of(const Table& table, const std::string& column) {
  for (const Key& key : table.keys) {
    if (key.prefixes.empty() || table.columns_of(key) != table.row_key()) continue;
    return key.prefixes[std::ranges::find(key.columns, column) - key.columns.begin()];
  }
  return 0;
}

// The copy's metadata table keeps definitions, and must not get a masked column's default.
void hide_defaults(const MaskRules& masks, Table& table) {
  if (masks.empty()) return;
  for (Column& column : table.columns) {
    if (column.default_text.empty() || masks.find(table.name, column.name) == nullptr) continue;
    column.default_kind = DefaultKind::kExpression;
    column.default_text.clear();
  }
}

}  // namespace

bool Fitting::may_outgrow_key(const Table& source) const {
  const DialectKind& kind = dialect_.kind();
  if (kind.most_key_bytes == 0) return false;
  // The source's key fits as it is, but a table that keeps old rows adds two numbers to it.
  constexpr std::size_t kMostDeclaredParts = 16;
  const bool is_extended = config_.keep != Keep::kCurrent;
  if (is_extended && kind.has_declared_keys && source.row_key().size() + 2 > kMostDeclaredParts) return true;
  std::size_t bytes = is_extended ? 2 * sizeof(std::int64_t) : 0;
  for (const std::size_t index : source.row_key()) {
    const Column& column = source.columns[index];
    if (config_.transforms.action_of(source.name, column.name).in_key != ColumnAction::InKey::kKeep) continue;
    const std::uint32_t prefix = kind.has_declared_keys ? prefix_of(source, column.name) : 0;
    if (prefix == 0 && is_large_object(column.type)) return true;
    const std::size_t own_bytes = column.charset != nullptr ? column.charset->max_char_bytes() : 1;
    if (is_text_or_bytes(column.type)) {
      bytes += (prefix > 0 ? prefix : column.length.value_or(0)) *
               (is_text(column.type) && !kind.has_declared_keys ? 4 : own_bytes);
    } else if (is_extended || !kind.has_declared_keys) {
      bytes += kMostScalarKeyBytes;
    }
  }
  return bytes > kind.most_key_bytes;
}

bool Fitting::limits_key(const Table& source, const TargetTable& target) const {
  return config_.follows_ddl && !dialect_.kind().has_declared_keys && !target.shape.row_key().empty() &&
         may_outgrow_key(source);
}

bool Fitting::outgrows_key(const RowMap& row) const {
  std::size_t bytes = 0;
  for (const std::size_t index : row.plan->table->row_key()) {
    const ColumnPlan& column = row.plan->columns[index];
    const Cell& cell = data_cell(row, index);
    if (cell.state != Cell::State::kValue) continue;
    const std::size_t size = column.encoding == Encoding::kText
                                 ? column.charset->to_utf8(as_text(bytes_of(cell))).size()
                                 : cell.size;
    bytes += std::max(size, kMostScalarKeyBytes);
  }
  return bytes > dialect_.kind().most_key_bytes;
}

// The members of a MERGE table can each have a row with the same key.
bool Fitting::never_gets_key(const Table& source) const {
  return source.engine == "mrg_myisam" || (dialect_.kind().has_declared_keys && may_outgrow_key(source));
}

Table Fitting::with_names(Table table, Names names, const TargetTable* target) const {
  hide_defaults(config_.transforms.masks(), table);
  const auto in_target = [&](const std::string& name) {
    return target != nullptr && target->shape.find_column(name).has_value();
  };
  std::set<std::string> taken;
  for (const std::optional<std::string>& name : names) {
    if (name) taken.insert(fold_case(dialect_.column_name(*name)));
  }
  std::size_t count = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    Column& column = table.columns[i];
    if (config_.transforms.action_of(table.name, column.name).is_hidden()) continue;
    ++count;
    const std::string usual = dialect_.column_name(column.name);
    const std::string second = second_column_name(column.name);
    const bool is_reserved =
        is_reserved_column(dialect_, usual) || is_name_of_added_column(usual, config_.keep);
    const bool needs_second = !names[i] && (in_target(second) || (is_reserved && !in_target(usual)) ||
                                            !taken.insert(fold_case(usual)).second);
    if (const std::string name = names[i].value_or(needs_second ? second : column.name); name != column.name)
      rename_column(table, column, name);
  }
  if (const std::size_t most = dialect_.kind().most_columns; count > most) {
    throw Error("{} has {} columns, and a table in {} can have {}. Leave {} out with exclude_columns.",
                table.name.quoted(), count, dialect_.kind().title, most, count - most);
  }
  return table;
}

Table Fitting::fit(const Table& source, const TargetTable* target) const {
  Table table = with_names(source, Names(source.columns.size()), target);
  const bool has_lost_key = target != nullptr && target->shape.row_key().empty() &&
                            (never_gets_key(source) || may_outgrow_key(source));
  if (has_lost_key || (target == nullptr && never_gets_key(source))) remove_unique_keys(table);
  return table;
}

DdlChange Fitting::fit(DdlChange change, Tables& tables) const {
  const auto hide = [&](std::shared_ptr<const Table>& definition) {
    if (!definition || !config_.transforms.masks().may_cover(definition->name)) return;
    Table table = *definition;
    hide_defaults(config_.transforms.masks(), table);
    definition = std::make_shared<const Table>(std::move(table));
  };
  hide(change.before);
  hide(change.after);
  std::ranges::for_each(change.dropped, hide);
  if (change.kind == DdlChange::Kind::kTableCreate && change.after)
    change.after = std::make_shared<const Table>(fit(*change.after, nullptr));
  const bool alters = change.kind == DdlChange::Kind::kTableAlter || change.kind == DdlChange::Kind::kIndex;
  if (!alters || !change.before || !change.after || !config_.captures(change.new_name)) return change;

  const auto present = config_.captures(change.name) ? tables.find(change.name) : nullptr;
  const TargetTable* const target = present.get();
  const Table& old_source = *change.before;
  const Table& new_source = *change.after;
  Table before = fit(old_source, target);
  // A column that stays keeps its name, even if a new one before it would have the same.
  Names names(new_source.columns.size());
  for (std::size_t i = 0; i < names.size() && i < change.origins.size(); ++i) {
    const std::optional<std::size_t> origin = change.origins[i];
    if (origin && old_source.columns[*origin].name == new_source.columns[i].name)
      names[i] = before.columns[*origin].name;
  }
  Table after = with_names(new_source, std::move(names), target);
  const bool had_lost_key = before.row_key().empty() && !old_source.row_key().empty();
  if (had_lost_key ? never_gets_key(new_source) || may_outgrow_key(new_source)
                   : never_gets_key(new_source) && !never_gets_key(old_source))
    remove_unique_keys(after);
  change.before = std::make_shared<const Table>(std::move(before));
  change.after = std::make_shared<const Table>(std::move(after));
  return change;
}

DdlChange Fitting::key_removal(const Table& source, const TargetTable& target) const {
  Table table = fit(source, &target);
  DdlChange change{.kind = DdlChange::Kind::kTableAlter,
                   .name = source.name,
                   .new_name = source.name,
                   .before = std::make_shared<const Table>(table)};
  for (std::size_t i = 0; i < table.columns.size(); ++i) change.origins.emplace_back(i);
  remove_unique_keys(table);
  change.after = std::make_shared<const Table>(std::move(table));
  return change;
}

}  // namespace rowcast::sql
