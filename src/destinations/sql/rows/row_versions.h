#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "batch.h"

namespace rowcast::sql {

// Keeps a writer's versions above those that a table already holds. Each writer numbers its changes in its
// own way, and a table's offset is added to those numbers. This base serves the targets that ignore versions.
class RowVersions {
 public:
  virtual ~RowVersions() = default;

  // From now on, a change has the same number in each run that names this series.
  virtual void continue_series(const std::string& /*name*/) {}
  // Names the series of a daemon, whose numbers go on from its checkpoint and start again without one.
  virtual void continue_from_checkpoint(const std::string& /*client_id*/,
                                        const std::string& /*checkpoint_entry*/) {}
  [[nodiscard]] virtual std::string series() const { return {}; }
  // Returns the offset for a table's changes from `number` on. `generation` is that of the tables'
  // definitions. It may send the changes that are waiting in `pending`.
  virtual std::uint64_t offset_for(const TargetTable& /*target*/, std::uint64_t /*number*/,
                                   std::uint64_t /*generation*/, Batch& /*pending*/) {
    return 0;
  }
  // Returns the statements that drop a table's stored offset, for when another table takes its name.
  [[nodiscard]] virtual std::vector<TargetStatement> forget(const TableName& /*target_name*/) { return {}; }
};

}  // namespace rowcast::sql
