#include "rowcast/chunk/cascade_graph.h"

#include <algorithm>
#include <map>
#include <set>

#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

template <typename Visit>
void for_each_cascade(const TableName& parent, const Schema& schema, const Visit& visit) {
  for (const std::shared_ptr<const Table>& child : schema.children_of(parent)) {
    for (const ForeignKey& key : child->foreign_keys) {
      if (key.cascades() && schema.key_of(key.parent) == schema.key_of(parent)) visit(child, key);
    }
  }
}

std::vector<std::size_t> columns_named(const Table& table, const std::vector<std::string>& names) {
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    if (const auto column = table.find_column_in_any_case(name)) columns.push_back(*column);
  }
  return columns;
}

// Removes the links behind which no table is copied.
void prune(CascadeGraph& graph) {
  std::vector<std::vector<std::size_t>> parents(graph.tables.size());
  std::vector<std::size_t> waiting;
  for (std::size_t i = 0; i < graph.tables.size(); ++i) {
    for (const CascadeLink& link : graph.tables[i].links) parents[link.child].push_back(i);
    if (graph.tables[i].is_copied) waiting.push_back(i);
  }
  std::set<std::size_t> needed;
  while (!waiting.empty()) {
    const std::size_t table = waiting.back();
    waiting.pop_back();
    if (needed.insert(table).second)
      waiting.insert(waiting.end(), parents[table].begin(), parents[table].end());
  }
  for (CascadeTable& table : graph.tables)
    std::erase_if(table.links, [&](const CascadeLink& link) { return !needed.contains(link.child); });
}

class CascadingRows final : public RowFilter {
 public:
  explicit CascadingRows(std::shared_ptr<const CascadeGraph> graph) : graph_(std::move(graph)) {}

  bool includes(const RowMap& row) override { return starts_cascade(*graph_, row); }

 private:
  std::shared_ptr<const CascadeGraph> graph_;
};

}  // namespace

std::shared_ptr<const CascadeGraph> cascade_graph(std::shared_ptr<const Table> root, const Schema& schema,
                                                  const Filter& filter) {
  CascadeGraph graph;
  std::map<TableName, std::size_t> indexes;
  const auto index_of = [&](std::shared_ptr<const Table> table) {
    const auto [entry, is_new] = indexes.try_emplace(schema.key_of(table->name), graph.tables.size());
    if (is_new) {
      const bool is_copied = filter.may_copy(table->name);
      const bool is_partial = filter.hides_rows_of(table->name, table.get());
      graph.tables.push_back({std::move(table), is_copied, is_partial});
    }
    return entry->second;
  };
  index_of(std::move(root));
  for (std::size_t i = 0; i < graph.tables.size(); ++i) {
    const Table& parent = *graph.tables[i].definition;
    for_each_cascade(
        parent.name, schema, [&](const std::shared_ptr<const Table>& child, const ForeignKey& key) {
          CascadeLink link{index_of(child), columns_named(parent, key.parent_columns),
                           columns_named(*child, key.columns), key.on_delete, key.on_update};
          // With foreign_key_checks=0, a key can come to name columns that are not there, and then does
          // nothing.
          if (link.parent_columns.size() != key.columns.size() || link.columns.size() != key.columns.size())
            return;
          // InnoDB refuses an update that would cascade into the same table.
          if (link.child == i) link.on_update = ReferentialAction::kRestrict;
          link.is_tested = std::ranges::any_of(
              link.columns, [&](std::size_t column) { return filter.tests_column(*child, column); });
          graph.tables[i].links.push_back(std::move(link));
        });
  }
  prune(graph);
  return graph.tables.front().links.empty() ? nullptr
                                            : std::make_shared<const CascadeGraph>(std::move(graph));
}

bool cascades_into_copy(const TableName& root, const Schema& schema, const Filter& filter) {
  std::set<TableName> seen;
  bool is_reached = false;
  for (std::vector<TableName> waiting = {root}; !waiting.empty() && !is_reached;) {
    const TableName parent = std::move(waiting.back());
    waiting.pop_back();
    for_each_cascade(parent, schema, [&](const std::shared_ptr<const Table>& child, const ForeignKey&) {
      is_reached = is_reached || filter.may_copy(child->name);
      if (seen.insert(child->name).second) waiting.push_back(child->name);
    });
  }
  return is_reached;
}

bool may_have_changed(const RowMap& update, std::size_t column) {
  const Cell& before = update.before[column];
  const Cell& after = update.after[column];
  if (after.state == Cell::State::kAbsent) return false;
  return after.state != before.state ||
         (after.state == Cell::State::kValue && !has_same_bytes(before, after));
}

bool starts_cascade(const CascadeGraph& graph, const RowMap& row) {
  if (row.kind == RowKind::kInsert) return false;
  const Table& declared = *graph.tables.front().definition;
  const Table& sent = *row.plan->table;
  const auto has_changed = [&](std::size_t column) {
    const auto place =
        &sent == &declared ? column : sent.find_column_in_any_case(declared.columns[column].name);
    return place && may_have_changed(row, *place);
  };
  return std::ranges::any_of(graph.tables.front().links, [&](const CascadeLink& link) {
    if (row.kind == RowKind::kDelete) return link.on_delete != ReferentialAction::kRestrict;
    return link.on_update != ReferentialAction::kRestrict &&
           std::ranges::any_of(link.parent_columns, has_changed);
  });
}

std::unique_ptr<RowFilter> cascading_rows(std::shared_ptr<const CascadeGraph> graph) {
  return std::make_unique<CascadingRows>(std::move(graph));
}

}  // namespace rowcast
