#pragma once
#include <cstdint>
#include <memory>

#include "rowcast/transform/projection.h"

namespace rowcast {

// One definition of a table, as chunks name it. Later stages find what they have compiled for it by its slot,
// with no search.
class ChunkTable {
 public:
  explicit ChunkTable(std::shared_ptr<const Projection> compiled);
  ChunkTable(const ChunkTable&) = delete;
  ChunkTable& operator=(const ChunkTable&) = delete;
  ~ChunkTable();

  const std::shared_ptr<const Projection> projection;
  const Plan& plan;
  const std::size_t slot;      // It is small, and no other living table has it.
  const std::uint64_t serial;  // No other table ever has it, and it is never 0.
};

}  // namespace rowcast
