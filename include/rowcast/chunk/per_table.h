#pragma once
#include <memory>
#include <vector>

#include "rowcast/chunk/chunk.h"

namespace rowcast {

// What a stage has compiled for each table. An entry is replaced when another table takes its slot.
template <typename Compiled>
class PerTable {
 public:
  // `compile(projection)` runs at a table's first row, and gives a unique_ptr<Compiled>.
  template <typename Compile>
  Compiled& of(const ChunkTable& table, const Compile& compile) {
    if (table.slot >= entries_.size()) entries_.resize(table.slot + 1);
    Entry& entry = entries_[table.slot];
    if (entry.serial != table.serial) entry = {table.serial, compile(table.projection)};
    return *entry.compiled;
  }

 private:
  struct Entry {
    std::uint64_t serial = 0;
    std::unique_ptr<Compiled> compiled;
  };

  std::vector<Entry> entries_;
};

}  // namespace rowcast
