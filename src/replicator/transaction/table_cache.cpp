#include "table_cache.h"

#include <algorithm>

#include "rowcast/chunk/cascade_graph.h"
#include "rowcast/mysql/binlog_gaps.h"
#include "rowcast/transform/query_text.h"

namespace rowcast {
namespace {

std::vector<std::size_t> published_generated_columns(const Table& table, const Transforms& transforms) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (column.generated && column.period_role == PeriodRole::kNone &&
        !transforms.action_of(table.name, column.name).is_hidden())
      found.push_back(i);
  }
  return found;
}

}  // namespace

TableCache::Entry& TableCache::find(const TableMapHead& head, Bytes body) {
  const std::string_view key = as_text(head.definition);
  // A server keeps a table's id while the table is open, which spares most maps the hash and the search.
  Entries::value_type*& recent = by_table_id_[head.table_id % by_table_id_.size()];
  if (recent != nullptr && recent->first == key) return recent->second;
  auto found = entries_.find(key);
  if (found == entries_.end()) {
    const TableName name{std::string(head.database), std::string(head.table)};
    found = entries_
                .emplace(key, Entry{name, std::string(as_text(body)), filter_.may_include_rows(name),
                                    filter_.is_state_database(head.database)})
                .first;
  }
  recent = &*found;
  return recent->second;
}

void TableCache::refresh(Entry& entry, ServerVersion server, const Place& place) {
  const Table* const compiled = entry.captured ? entry.captured->plan.table.get() : nullptr;
  if (compiled == nullptr || schema_.schema().find(compiled->name).get() != compiled) {
    const TableMap map = read_table_map(as_bytes(entry.body), server);
    auto plan = compile_plan(map, schema_.resolve(map, place));
    names_.require(plan->table->name, schema_.schema());
    auto captured = std::make_shared<CapturedTable>(transforms_.project(plan));
    // A copy applies the column rules itself, to see the rows that leave them.
    if (!feeds_copy_) captured->filter = filter_.compile(*plan);
    entry.captured = std::move(captured);
    if (may_omit_generated_columns(server))
      entry.captured->omissible_columns = published_generated_columns(*plan->table, transforms_);
    entry.has_unconfirmed_labels = plan->table->has_unconfirmed_labels();
  }
  entry.generation = schema_.generation();
}

void TableCache::confirm_labels(Entry& entry, const Event& rows, const Place& place) {
  schema_.confirm_labels(entry.captured->plan, rows, place);
  if (!is_current(entry)) refresh(entry, place.version, place);
}

void TableCache::find_cascades(Entry& entry, const Place& place) {
  const std::shared_ptr<CapturedTable> earlier = std::exchange(entry.cascading, nullptr);
  if (cascades_into_copy(entry.name, schema_.schema(), filter_)) {
    const TableMap map = read_table_map(as_bytes(entry.body), place.version);
    const auto table = schema_.resolve(map, place);
    auto graph = cascade_graph(table, schema_.schema(), filter_);
    if (graph && earlier && *earlier->cascades == *graph) {
      entry.cascading = earlier;
    } else if (graph) {
      entry.cascading = std::make_shared<CapturedTable>(Transforms().project(compile_plan(map, table)));
      entry.cascading->filter = cascading_rows(graph);
      entry.cascading->cascades = std::move(graph);
    }
  }
  entry.cascading_generation = schema_.generation();
}

bool TableCache::may_show_hidden(std::string_view query, const std::vector<const Entry*>& written) const {
  std::vector<TableName> names;
  for (const Entry* entry : written) names.push_back(entry->name);
  return rowcast::may_show_hidden(query, names, schema_.schema(), filter_, transforms_);
}

void TableCache::trim() {
  if (entries_.size() <= trim_above_) return;
  const std::size_t tables =
      schema_.schema().table_count();  // Walks the schema, so not for each transaction.
  if (entries_.size() > tables) {
    entries_.clear();
    std::ranges::fill(by_table_id_, nullptr);
  }
  trim_above_ = tables + kSpareEntries;
}

}  // namespace rowcast
