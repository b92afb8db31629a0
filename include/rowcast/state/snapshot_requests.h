#pragma once
#include <optional>
#include <string>
#include <vector>

#include "rowcast/schema/table.h"

namespace rowcast {

// What `rowcast bootstrap` asks of a daemon, and how far that has come.
struct SnapshotRequest {
  enum class Stage { kWaiting, kRunning, kOver };

  std::uint64_t id = 0;
  TableName table;
  std::string where;
  std::optional<std::string> comment;
  Stage stage = Stage::kWaiting;
  std::uint64_t rows = 0;
  std::uint64_t expected_rows = 0;
  std::string failure;  // Why it is over without being complete.
};

// Where one client's requests wait. One thread uses it, beside any that uses the StateStore.
class SnapshotRequests {
 public:
  virtual ~SnapshotRequests() = default;

  // Returns the new request's id.
  virtual std::uint64_t add(const SnapshotRequest& request) = 0;
  virtual void remove(std::uint64_t id) = 0;
  [[nodiscard]] virtual std::optional<SnapshotRequest> find(std::uint64_t id) = 0;
  // Returns the requests that are due and not over, in the order in which to serve them.
  [[nodiscard]] virtual std::vector<SnapshotRequest> due() = 0;
  // Saves the fields from `stage` on.
  virtual void report(const SnapshotRequest& request) = 0;
};

}  // namespace rowcast
