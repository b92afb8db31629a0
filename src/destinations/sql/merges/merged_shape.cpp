#include "merged_shape.h"

#include <fmt/format.h>

#include "../migrations/common_type.h"
#include "../migrations/value_changes.h"
#include "../tables/copied_shape.h"

namespace rowcast::sql {
namespace {

// A FLOAT is a DOUBLE from the start, since a target's cast would add digits to its values.
Column only_type_of(const Column& column) {
  const bool is_float = is_real(column.type);
  return {.name = column.name,
          .type = is_float ? ColumnType::kDouble : column.type,
          .length = is_float ? std::nullopt : column.length,
          .scale = is_float ? std::nullopt : column.scale,
          .charset = column.charset,
          .labels = column.labels,
          .is_unsigned = !is_float && column.lacks_sign(),
          .collation = column.collation};
}

// Across these kinds, values would compare and print in another way than their shard's.
bool are_of_one_kind(ColumnType a, ColumnType b) {
  const auto both = [&](auto test) { return test(a) && test(b); };
  return a == b || both(is_exact_number) || both(is_binary_string) ||
         both([](ColumnType type) { return is_text(type) || has_labels(type); }) ||
         both([](ColumnType type) { return type == ColumnType::kDate || type == ColumnType::kDateTime; });
}

std::optional<Column> holding_both(const Column& merged, const Column& own, ColumnRole role) {
  // A target that keeps times as text would not find a day under the key of its midnight.
  const bool changes_key_text =
      role == ColumnRole::kKey && is_date_or_time(own.type) &&
      (merged.type != own.type || merged.scale.value_or(0) != own.scale.value_or(0));
  if (!are_of_one_kind(merged.type, own.type) || changes_key_text) return std::nullopt;
  std::optional<Column> wider = keeps_values(own, merged)   ? merged
                                : keeps_values(merged, own) ? own
                                                            : common_type(merged, own, role);
  if (!wider || !are_of_one_kind(wider->type, own.type)) return std::nullopt;
  wider->name = merged.name;
  // One shard's collation could take two keys of the other for the same.
  if (is_text(wider->type) && !own.collation.empty() && merged.collation != own.collation) {
    wider->charset = &Charset::utf8mb4();
    wider->collation = "utf8mb4_bin";
    if (is_large_object(wider->type)) wider->type = ColumnType::kLongText;
  }
  return wider;
}

std::set<std::string> key_names(const Table& table) {
  std::set<std::string> names;
  for (const std::size_t index : table.primary_key())
    names.insert(quote_identifier(fold_case(table.columns[index].name)));
  names.erase(quote_identifier(kSourceColumn));
  return names;
}

std::string key_text_of(const Table& table) {
  return table.keys.empty() ? "no key" : fmt::format("the key ({})", fmt::join(key_names(table), ", "));
}

}  // namespace

MergeRecord with_shard(MergeRecord record, const Table& shard, TypeOrigin types, const CopyConfig& config) {
  const TableNames& names = config.transforms.names();
  const std::string id = names.shard_id(shard.name);
  const auto fail = [&](const std::string& own, const std::string& other_id, const std::string& others) {
    throw Error(
        "{} cannot be merged into {}: it has {}, and {} has {}. Give the shard a table of its own with "
        "rename, leave "
        "the column out with exclude_columns, or bring the shards in line and drop the merged table, to be "
        "filled again.",
        id, names.of(shard.name).quoted(), own, other_id, others);
  };
  record.client_ids.insert(config.client_id);
  Table& merged = record.shape;
  if (merged.columns.empty()) {
    merged.keys = shard.keys;
  } else if (key_names(merged) != key_names(shard) && (config.has_source || !shard.keys.empty())) {
    fail(key_text_of(shard), record.origins.at(std::string(kSourceColumn)).shard_id, key_text_of(merged));
  }
  const std::vector<std::size_t> key = shard.primary_key();
  for (std::size_t i = 0; i < shard.columns.size(); ++i) {
    const Column own = only_type_of(shard.columns[i]);
    const MergeRecord::Origin origin{
        id, shard.name, fmt::format("{} {}", quote_identifier(own.name), type_text(shard.columns[i])),
        mask_digest(shard.name, own.name, config)};
    const auto place = merged.find_column_in_any_case(own.name);
    if (!place) {
      record.origins[merged.columns.emplace_back(own).name] = origin;
      continue;
    }
    Column& column = merged.columns[*place];
    MergeRecord::Origin& other = record.origins.at(column.name);
    if (other.mask != origin.mask) fail_on_other_hashing(names.of(shard.name), config);
    // Messages may leave a type to be guessed, or to be taken from the copy's own column.
    if (types == TypeOrigin::kGuessed || !shard.columns[i].target_type.empty()) continue;
    const auto wider =
        holding_both(column, own, std::ranges::count(key, i) > 0 ? ColumnRole::kKey : ColumnRole::kValue);
    if (!wider) fail(origin.definition, other.shard_id, other.definition);
    if (wider != column) other = origin;
    column = wider.value_or(column);
  }
  // A column that the other shards have put into the table must not stay there in clear.
  for (const auto& [name, origin] : record.origins) {
    if (origin.mask.empty() && !mask_digest(shard.name, name, config).empty())
      fail_on_other_hashing(names.of(shard.name), config);
  }
  return record;
}

}  // namespace rowcast::sql
