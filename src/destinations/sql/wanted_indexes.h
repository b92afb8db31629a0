#pragma once
#include <functional>

#include "index_editor.h"
#include "rowcast/destinations/sql/copy.h"
#include "type_chooser.h"

namespace rowcast::sql {

// An index's name ends in a hash of its definition, by which it is known through restarts and renames.
struct WantedIndex {
  WantedIndex(std::string_view source_name, std::string index_definition);

  [[nodiscard]] bool is_named(std::string_view name) const;
  // Later attempts serve for a name that is taken.
  [[nodiscard]] std::string name(int attempt) const;

  std::string label;
  std::string definition;
  std::string hash;
};

// Returns the copy's column for one of the source's, or null if no index can have it.
using ColumnFinder = std::function<const Column*(const Column& source)>;

// Cascades look children up by their foreign keys, so a table has those indexes whatever its style is.
[[nodiscard]] std::vector<WantedIndex> wanted_indexes(const Table& source, const Table& target,
                                                      TableStyle style, const CopyConfig& config,
                                                      const IndexEditor& editor,
                                                      const ColumnFinder& find_column);

}  // namespace rowcast::sql
