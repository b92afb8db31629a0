#pragma once
#include <memory>
#include <unordered_map>

#include "rowcast/chunk/chunk.h"

namespace rowcast {

// What a stage has compiled for each table that can still have rows.
template <typename Compiled>
class PerTable {
 public:
  // `compile(projection)` runs at a table's first row, and gives a unique_ptr<Compiled>.
  template <typename Compile>
  Compiled& of(const std::shared_ptr<const ChunkTable>& table, const Compile& compile) {
    if (table.get() == last_table_) return *last_compiled_;
    auto found = entries_.find(table.get());
    if (found == entries_.end()) {
      drop_expired();
      found = entries_.emplace(table.get(), Entry{table, compile(table->projection)}).first;
    }
    last_table_ = table.get();
    last_compiled_ = found->second.compiled.get();
    return *last_compiled_;
  }

 private:
  struct Entry {
    // A table comes from make_shared, so this also keeps its address from being used again.
    std::weak_ptr<const ChunkTable> table;
    std::unique_ptr<Compiled> compiled;
  };

  // Sweeping only after the map has doubled keeps the cost for each table constant.
  void drop_expired() {
    if (entries_.size() <= sweep_above_) return;
    last_table_ = nullptr;
    std::erase_if(entries_, [](const auto& entry) { return entry.second.table.expired(); });
    sweep_above_ = 2 * entries_.size();
  }

  std::unordered_map<const ChunkTable*, Entry> entries_;
  std::size_t sweep_above_ = 0;
  const ChunkTable* last_table_ = nullptr;
  Compiled* last_compiled_ = nullptr;
};

}  // namespace rowcast
