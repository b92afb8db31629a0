#include "key_rules.h"

#include <algorithm>
#include <array>
#include <set>

#include "column_rules.h"
#include "rowcast/base/error.h"
#include "rowcast/schema/hash_keys.h"

namespace rowcast {
namespace {

using enum ColumnType;

// The servers allow 64, or 128 in a special build.
constexpr std::size_t kMaxKeys = 256;

std::uint32_t prefix_of(const Key& key, std::size_t part) {
  return part < key.prefixes.size() ? key.prefixes[part] : 0;
}

// Whether `key` makes `other` needless.
bool serves(const Key& key, const Key& other) {
  if (!other.for_foreign_key || other.columns.size() > key.columns.size()) return false;
  for (std::size_t i = 0; i < other.columns.size(); ++i) {
    if (key.columns[i] != other.columns[i] || prefix_of(key, i) != 0) return false;
  }
  return true;
}

std::uint64_t fixed_bytes(const Column& column) {
  const std::uint32_t length = column.length.value_or(0);
  const std::uint32_t scale = column.scale.value_or(0);
  if (column.type == kDecimal) return decimal_bytes(std::max(length, scale), scale);
  if (column.type == kBit) return (length + 7) / 8;
  if (is_date_or_time(column.type)) return traits_of(column.type).fixed_bytes + (scale + 1) / 2;
  if (has_labels(column.type)) return label_bytes(column.type, column.labels.size());
  if (column.type == kPoint) return 25;
  return column.type == kVector ? 16 : traits_of(column.type).fixed_bytes;
}

bool is_unbounded(ColumnType type) {
  return is_large_object(type) || type == kJson || (is_spatial(type) && type != kPoint);
}

bool is_too_long_for_a_tree(const Key& key, const std::vector<const Column*>& parts,
                            std::string_view engine) {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Column& column = *parts[i];
    const std::uint64_t prefix = prefix_of(key, i);
    if (prefix == 0 && is_unbounded(column.type)) return true;
    if (prefix != 0 || (is_string(column.type) && !has_labels(column.type))) {
      const std::uint32_t unknown_width = is_string(column.type) ? 4 : 1;
      bytes += (prefix != 0 ? prefix : column.length.value_or(0)) *
               (column.charset == nullptr ? unknown_width : column.charset->max_char_bytes());
    } else {
      bytes += fixed_bytes(column);
    }
  }
  return bytes > (engine == "myisam" ? 1000 : 3072);
}

}  // namespace

void add_key(std::vector<Key>& keys, Key key) {
  const auto rival =
      std::ranges::find_if(keys, [&](const Key& old) { return serves(key, old) || serves(old, key); });
  if (rival != keys.end()) {
    if (!serves(key, *rival)) return;
    keys.erase(rival);
  }
  if (keys.size() == kMaxKeys) throw Error("it has more than {} keys", kMaxKeys);
  keys.push_back(std::move(key));
}

void name_keys(std::vector<Key>& keys) {
  std::set<std::string> taken{"primary"};
  for (Key& key : keys) {
    if (key.name.empty()) {
      const std::string stem =
          key.expressions != 0 || key.columns.empty() ? "functional_index" : key.columns[0];
      key.name = stem;
      for (int suffix = 2; taken.contains(fold_case(key.name)); ++suffix)
        key.name = stem + '_' + std::to_string(suffix);
    }
    taken.insert(fold_case(key.name));
  }
}

void settle_prefixes(Key& key, const std::vector<const Column*>& parts) {
  key.prefixes.resize(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Column& column = *parts[i];
    const bool shortens = is_string(column.type) && key.prefixes[i] < column.length.value_or(0);
    if (!shortens && !is_unbounded(column.type)) key.prefixes[i] = 0;
  }
  if (std::ranges::count(key.prefixes, 0U) == std::ssize(key.prefixes)) key.prefixes.clear();
}

void settle_order(Key& key, const std::vector<const Column*>& parts, const ServerVersion& server) {
  const std::uint32_t first_to_descend = server.mariadb ? 100800 : 80000;
  const bool is_modern = server.number >= first_to_descend;
  // MySQL 8 makes a spatial index of any index on a geometry.
  if (is_modern && !server.mariadb && key.kind == KeyKind::kIndex && parts.size() == 1 &&
      is_spatial(parts[0]->type))
    key.type = IndexType::kSpatial;
  key.descending.resize(parts.size());
  if (!is_modern || (server.mariadb && key.hashed) || key.type != IndexType::kOrdered ||
      std::count(key.descending.begin(), key.descending.end(), true) == 0)
    key.descending.clear();
}

void settle_hidden_columns(Key& key, const std::vector<const Column*>& parts, std::string_view engine,
                           const ServerVersion& server) {
  constexpr std::uint32_t kFirstWithLongUniques = 100403;
  if (!server.mariadb || key.kind != KeyKind::kUnique || server.number < kFirstWithLongUniques) {
    key.hashed = false;
    key.hidden_columns = server.logs_key_expressions() ? key.expressions : 0;
  } else if (engine == "memory") {
    key.hidden_columns = 0;
  } else {
    key.hashed = key.hashed || is_too_long_for_a_tree(key, parts, engine);
    key.hidden_columns = key.hashed ? 1 : 0;
    if (key.hashed) key.descending.clear();
  }
}

std::size_t most_hash_columns(const Table& table) {
  return std::ranges::count_if(table.keys, [&](const Key& key) {
    std::vector<const Column*> parts;
    for (const std::string& name : key.columns) {
      const auto column = std::ranges::find(table.columns, name, &Column::name);
      if (column != table.columns.end()) parts.push_back(&*column);
    }
    // MyISAM has the lowest limit.
    return key.kind == KeyKind::kUnique && (key.hashed || is_too_long_for_a_tree(key, parts, "myisam"));
  });
}

int key_rank(const Key& key, const std::vector<const Column*>& parts) {
  if (key.kind == KeyKind::kPrimary) return 0;
  if (key.kind == KeyKind::kIndex) return 6;
  if (key.hashed && key.hidden_columns != 0) return 5;
  const bool nullable = key.expressions != 0 || std::ranges::any_of(parts, &Column::nullable);
  return 1 + (nullable ? 2 : 0) + (key.prefixes.empty() ? 0 : 1);
}

}  // namespace rowcast
