#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "column_fit.h"
#include "rowcast/charset/collation.h"
#include "rowcast/row/plan.h"
#include "rowcast/schema/details.h"

namespace rowcast {
namespace {

// Without a logged charset, a blob is read as bytes, which loses nothing, and a shorter string as UTF-8.
void describe_string(const MapColumn& logged, const Charset* charset, Column& column) {
  const bool is_blob = logged.type == FieldType::kBlob;
  column.charset = charset != nullptr ? charset : is_blob ? &Charset::binary() : &Charset::utf8mb4();
  column.type = declared_type(logged, column.charset->is_binary());
  if (charset != nullptr && !is_blob && logged.length % charset->max_char_bytes() == 0) {
    column.length = logged.length / charset->max_char_bytes();
  }
}

Column describe(const MapColumn& logged, std::string name, ServerVersion server) {
  Column column{.name = std::move(name), .type = declared_type(logged, false), .length = logged.dimensions};
  column.is_unsigned = logged.type != FieldType::kYear && logged.is_unsigned.value_or(false);
  column.nullable = logged.nullable;
  column.compressed = logged.compressed;
  if (is_string(logged.type)) describe_string(logged, logged_charset(logged, server), column);
  switch (column.type) {
    case ColumnType::kDecimal:
      column.length = logged.length;
      [[fallthrough]];
    case ColumnType::kTime:
    case ColumnType::kDateTime:
    case ColumnType::kTimestamp:
      column.scale = logged.scale;
      break;
    case ColumnType::kBit:
      column.length = logged.length;
      break;
    case ColumnType::kEnum:
    case ColumnType::kSet:
      column.charset = logged_charset(logged, server);
      column.labels = logged_labels(logged, server);
      break;
    default:
      break;
  }
  return column;
}

// Whether MariaDB logs some other type in just the same way.
bool has_mariadb_twin(const MapColumn& logged, const Charset& charset, ServerVersion server) {
  constexpr std::uint32_t kJsonCollation = 46;  // utf8mb4_bin
  constexpr std::uint32_t kFirstWithVectors = 110700;
  if (logged.type == FieldType::kBlob) return logged.prefix_bytes == 4 && logged.collation == kJsonCollation;
  if (!charset.is_binary()) return false;
  if (logged.type == FieldType::kString) return logged.length == 4 || logged.length == 16;
  return server.number >= kFirstWithVectors && logged.length % sizeof(float) == 0;
}

bool is_doubtful(const MapColumn& logged, ServerVersion server) {
  if (is_integer(logged.type)) return !logged.is_unsigned;
  if (logged.type == FieldType::kEnum || logged.type == FieldType::kSet) return logged.labels.empty();
  if (!is_string(logged.type)) return server.mariadb && is_old_temporal(logged.type);
  const Charset* const charset = logged_charset(logged, server);
  return charset == nullptr || (server.mariadb && has_mariadb_twin(logged, *charset, server));
}

class Inference {
 public:
  Inference(const TableMap& map, const Table* hint) : map_(map), hint_(hint) {
    table.name = {map.database, map.table};
    if (hint != nullptr) {
      table.charset = hint->charset;
      table.engine = hint->engine;
      for (const Column& column : hint->columns) hinted_[column.name] = &column;
    }
    std::size_t count = map.columns.size();
    while (count > 1 && is_named_as_hidden(map.columns[count - 1], map.server) &&
           lender(count - 1) == nullptr)
      --count;
    const bool implicit_period = count > 2 && infer_implicit_period(count - 2);
    if (implicit_period) count -= 2;
    for (std::size_t i = 0; i < count; ++i) add_column(i);
    settle_versioning(implicit_period);
    if (!table.system_versioned && may_hide_a_period(count)) doubtful = true;
    add_key();
    add_details();
  }

  Table table;
  bool doubtful = false;

 private:
  [[nodiscard]] const Column* lender(std::size_t index) const {
    const MapColumn& logged = map_.columns[index];
    const auto found = map_.has_names ? hinted_.find(logged.name) : hinted_.end();
    return found != hinted_.end() && !find_column_mismatch(logged, *found->second, map_.server)
               ? found->second
               : nullptr;
  }

  // Ordinary columns can have these names too, and taking them for a period would hide rows.
  bool infer_implicit_period(std::size_t start) {
    if (!map_.has_names || !fits_implicit_period(map_, start) || lender(start + 1) != nullptr) return false;
    if (hint_ != nullptr && hint_->has_implicit_period()) return true;
    const bool ends_key = !map_.primary_key.empty() && map_.primary_key.back() == start + 1;
    if (ends_key || map_.primary_key.empty()) doubtful = true;
    return ends_key;
  }

  // A declared period has any names. Its end is in the primary key, if there is one.
  [[nodiscard]] bool may_hide_a_period(std::size_t count) const {
    const auto may_bound = [&](std::size_t index) {
      const MapColumn& logged = map_.columns[index];
      return logged.type == FieldType::kTimestamp && logged.scale == 6 && !logged.nullable &&
             lender(index) == nullptr;
    };
    std::size_t bounds = 0;
    for (std::size_t i = 0; i < count; ++i) bounds += may_bound(i) ? 1 : 0;
    return map_.server.mariadb && bounds >= 2 &&
           (map_.primary_key.empty() || std::ranges::any_of(map_.primary_key, may_bound));
  }

  void add_column(std::size_t index) {
    const MapColumn& logged = map_.columns[index];
    if (const Column* const column = lender(index)) {
      table.columns.push_back(*column);
      table.columns.back().nullable = logged.nullable;
      return;
    }
    table.columns.push_back(
        describe(logged, map_.has_names ? logged.name : fmt::format("@{}", index + 1), map_.server));
    if (is_doubtful(logged, map_.server)) doubtful = true;
  }

  // A declared period holds only if both of its columns were lent.
  void settle_versioning(bool implicit_period) {
    const auto in_period = [](const Column& column) { return column.period_role != PeriodRole::kNone; };
    const bool declared_period = !implicit_period && std::ranges::count_if(table.columns, in_period) == 2;
    table.system_versioned = implicit_period || declared_period;
    if (declared_period) return;
    for (Column& column : table.columns) column.period_role = PeriodRole::kNone;
  }

  // The map does not tell a declared primary key from a unique key that stands in for one.
  void add_key() {
    std::vector<std::string> names = logged_key(map_, table);
    if (names.empty()) return;
    const bool stands_in = hint_ != nullptr && hint_->primary_key().empty();
    for (std::size_t i = 0; stands_in && i < hint_->keys.size(); ++i) {
      const Key& key = hint_->keys[i];
      if (key.kind == KeyKind::kUnique && key.columns == names) return table.keys.push_back(key);
    }
    table.keys.push_back({.name = "PRIMARY", .kind = KeyKind::kPrimary, .columns = std::move(names)});
  }

  // What has changed the columns unlogged may have changed the rest too, so the hint's are only a guess.
  void add_details() {
    if (hint_ != nullptr) take_details(table, *hint_);
    if (table.details == Details::kKnown) table.details = Details::kUnknown;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      Column& column = table.columns[i];
      const std::optional<std::uint32_t> id = map_.columns[i].collation;
      if (id && column.charset != nullptr && !column.charset->is_binary())
        column.collation = collation_name(*id, map_.server);
    }
  }

  const TableMap& map_;
  const Table* hint_;
  std::unordered_map<std::string_view, const Column*> hinted_;
};

}  // namespace

Table table_from_map(const TableMap& map, const Table* hint) { return Inference(map, hint).table; }

bool map_leaves_doubt(const TableMap& map, const Table* hint) { return Inference(map, hint).doubtful; }

}  // namespace rowcast
