#include "rowcast/transform/projection.h"

#include <fmt/format.h>

#include <algorithm>

#include "excluded_columns.h"
#include "rowcast/binlog/position.h"
#include "rowcast/row/filter.h"
#include "rowcast/transform/keyed_hash.h"

namespace rowcast {
namespace {

// Debezium applies only the first rule that matches. Here a truncation never turns a stronger mask off.
const Mask* strongest_mask(const ValueRules& rules, std::string_view qualified_name) {
  const Mask* strongest = nullptr;
  for (const ValueRules::MaskRule& rule : rules.masks) {
    if ((strongest == nullptr || rule.mask.kind < strongest->kind) && rule.columns.match(qualified_name))
      strongest = &rule.mask;
  }
  return strongest;
}

void require_maskable(const Table& table, const Column& column, const Mask& mask) {
  if (mask.kind == Mask::Kind::kTruncate || is_text(column.type) || has_labels(column.type)) return;
  throw Undeliverable(
      "Column {} of {} is to be masked, but Debezium's masks apply only to character columns. Leave it out "
      "with debezium.column.exclude.list, or narrow the mask's pattern.",
      quote_identifier(column.name), table.name.quoted());
}

}  // namespace

struct Transforms::Rules {
  explicit Rules(TransformConfig given)
      : config(std::move(given)),
        excluded(config.exclude_columns),
        masks(config.masks, config.key_secret),
        names(config.renames, config.merges, config.client_id) {}

  TransformConfig config;
  ExcludedColumns excluded;
  MaskRules masks;
  TableNames names;
};

Transforms::Transforms(TransformConfig config) : rules_(std::make_shared<const Rules>(std::move(config))) {}
Transforms::Transforms() : Transforms(TransformConfig()) {}

std::shared_ptr<const Projection> Transforms::project(std::shared_ptr<const Plan> plan) const {
  const Table& table = *plan->table;
  masks().require_maskable(table);
  masks().require_matches(table);
  // A rule that names a column by its number shows that the user has seen to it.
  if (lacks_column_names(table) && may_hide_column_of(table.name) && !hides_column_of(table))
    fail_without_column_names(table.name);
  Projection projection{.plan = std::move(plan), .name = names().of(table.name), .transforms = *this};
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnAction& action =
        projection.columns.emplace_back(action_of(table.name, table.columns[i].name));
    if (action.mask != nullptr) require_maskable(table, table.columns[i], *action.mask);
    if (!action.is_hidden()) projection.kept_columns.push_back(i);
  }
  return std::make_shared<const Projection>(std::move(projection));
}

ColumnAction Transforms::action_of(const TableName& table, std::string_view column) const {
  using InKey = ColumnAction::InKey;
  using InRow = ColumnAction::InRow;
  if (column == kSourceColumn && names().is_shard(table)) return {};
  const TransformConfig& config = rules_->config;
  const ColumnMask* const column_mask = masks().find(table, column);
  const bool is_excluded = rules_->excluded.contains(table, column);
  if (is_excluded && column_mask == nullptr)
    return {InRow::kDrop, config.clear_keys ? InKey::kKeep : InKey::kHash};
  const std::string qualified_name =
      config.value_rules.empty() ? "" : fmt::format("{}.{}.{}", table.database, table.table, column);
  const bool is_admitted = config.value_rules.empty() || config.value_rules.columns.admit(qualified_name);
  if (column_mask != nullptr) {
    const bool is_dropped = is_excluded || !is_admitted || column_mask->kind == ColumnMask::Kind::kDrop;
    return {is_dropped ? InRow::kDrop : InRow::kReplace, InKey::kHash, nullptr, column_mask};
  }
  const InKey in_key =
      config.encrypts_rows && !config.clear_keys ? InKey::kHashUnlessEncrypted : InKey::kKeep;
  if (!is_admitted) return {InRow::kDrop, in_key};
  const Mask* const mask = strongest_mask(config.value_rules, qualified_name);
  return {mask != nullptr ? InRow::kMask : InRow::kKeep, in_key, mask};
}

// No change is to blame for these mistakes, so none can be skipped.
void Transforms::require_fit(std::span<const TableName> tables, const Filter& filter) const {
  try {
    masks().require_tables(tables, filter);
    DistinctNames(names(), filter).require(tables);
  } catch (const Undeliverable& mistake) {
    throw Error("{}", mistake.what());
  }
}

void Transforms::require_fit(const Schema& schema, const Filter& filter) const {
  if (!has_table_rules()) return;
  const std::vector<TableName> tables = schema.table_names();
  require_fit(tables, filter);
  try {
    for (const TableName& name : tables) {
      if (!filter.may_include_rows(name)) continue;
      masks().require_matches(*schema.find(name));
      masks().require_maskable(*schema.find(name));
    }
  } catch (const Undeliverable& mistake) {
    throw Error("{}", mistake.what());
  }
}

const MaskRules& Transforms::masks() const { return rules_->masks; }

const TableNames& Transforms::names() const { return rules_->names; }

bool Transforms::hides_anything() const {
  return !masks().empty() || !rules_->excluded.empty() || !rules_->config.value_rules.empty();
}

bool Transforms::hides_column_of(const Table& table) const {
  return hides_anything() && std::ranges::any_of(table.columns, [&](const Column& column) {
           return action_of(table.name, column.name).is_hidden();
         });
}

bool Transforms::may_hide_column_of(const TableName& table) const {
  return !rules_->config.value_rules.empty() || rules_->excluded.may_cover(table) || masks().may_cover(table);
}

const std::string& Transforms::key_secret() const { return rules_->config.key_secret; }

std::string Transforms::key_hash(std::string_view text) const {
  return keyed_hash(rules_->config.key_secret, text);
}

}  // namespace rowcast
