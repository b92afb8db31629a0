#pragma once
#include "rowcast/state/snapshot_requests.h"
#include "state_connection.h"

namespace rowcast {

// Requests in a table with the columns of Maxwell's `bootstrap`, which has none for a failure.
class RequestTable : public SnapshotRequests {
 public:
  std::uint64_t add(const SnapshotRequest& request) final;
  void remove(std::uint64_t id) final;
  [[nodiscard]] std::optional<SnapshotRequest> find(std::uint64_t id) final;
  [[nodiscard]] std::vector<SnapshotRequest> due() final;
  void report(const SnapshotRequest& request) final;

 protected:
  struct Names {
    std::string requests;
    std::string failures;
    std::string last_id;
  };

  RequestTable(Names names, std::string client_id)
      : names_(std::move(names)), client_id_(std::move(client_id)) {}

  virtual StateConnection& sql() = 0;

 private:
  std::vector<SnapshotRequest> select(const std::string& condition);

  Names names_;
  std::string client_id_;
};

}  // namespace rowcast
