#pragma once
#include <functional>

#include "index_editor.h"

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

// Cascades and lookups by the primary key need some indexes, whatever the options say.
enum class IndexScope { kNeeded, kAll };

[[nodiscard]] std::vector<WantedIndex> wanted_indexes(const Table& source, const Table& target,
                                                      IndexScope scope, const IndexEditor& editor,
                                                      const ColumnFinder& find_column);

}  // namespace rowcast::sql
