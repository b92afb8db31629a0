#pragma once
#include <memory>
#include <vector>

#include "rowcast/row/filter.h"
#include "rowcast/schema/schema.h"

namespace rowcast {

// A foreign key that cascades, as its parent sees it.
struct CascadeLink {
  std::size_t child = 0;  // This is an index into the graph's tables.
  std::vector<std::size_t> parent_columns;
  std::vector<std::size_t> columns;
  ReferentialAction on_delete = ReferentialAction::kRestrict;
  ReferentialAction on_update = ReferentialAction::kRestrict;
  bool is_tested = false;  // A column rule reads one of `columns`.

  bool operator==(const CascadeLink&) const = default;
};

struct CascadeTable {
  std::shared_ptr<const Table> definition;
  bool is_copied = false;
  bool is_partial = false;  // A column rule keeps some of its rows out of the copy.
  std::vector<CascadeLink> links;

  bool operator==(const CascadeTable&) const = default;
};

// The tables through which a change of one table can cascade into a copy, at one position of the binlog.
struct CascadeGraph {
  std::vector<CascadeTable> tables;  // The changed table comes first.

  bool operator==(const CascadeGraph&) const = default;
};

// Returns null if no cascade from that table reaches a copied one.
std::shared_ptr<const CascadeGraph> cascade_graph(std::shared_ptr<const Table> root, const Schema& schema,
                                                  const Filter& filter);

// Whether a cascade from that name reaches a copied table. The name's own definition need not be known.
bool cascades_into_copy(const TableName& root, const Schema& schema, const Filter& filter);

// Whether an update may have changed the column. Like InnoDB, it compares bytes, whatever the collation.
bool may_have_changed(const RowMap& update, std::size_t column);

// Whether a row of the graph's first table may start a cascade. Its plan may have only some of the columns.
bool starts_cascade(const CascadeGraph& graph, const RowMap& row);

// Passes the rows that may start a cascade.
std::unique_ptr<RowFilter> cascading_rows(std::shared_ptr<const CascadeGraph> graph);

}  // namespace rowcast
