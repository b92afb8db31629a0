#pragma once
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>

#include "rowcast/base/counters.h"
#include "rowcast/binlog/event_batch.h"
#include "rowcast/binlog/event_checker.h"
#include "rowcast/mysql/connection.h"

namespace rowcast {

class DumpConnection;

// The refusal is about the account, and says nothing of the binlog.
class GrantMissing : public BinlogRefused {
 public:
  using BinlogRefused::BinlogRefused;
};

struct QueueGauges {
  Counter bytes;
  Samples wait_us;  // How long each batch waited for room.
};

struct StreamRequest {
  Position from;
  // 0 asks only for what is there now, and disturbs no replica. Otherwise the stream waits for more.
  std::uint32_t replica_server_id = 0;
  bool heartbeats = true;
  bool verifies_checksums = true;
  std::size_t queue_bytes = 8 * EventBatch::kFullBytes;
  QueueGauges* gauges = nullptr;
};

// Reads a server's binlog on a thread of its own. next() throws ConnectionLost, BinlogRefused or
// DamagedBinlog.
class BinlogClient final : public EventSource {
 public:
  // Throws ConnectionLost also if the endpoint is no longer the server of `request.from`.
  BinlogClient(const Endpoint& endpoint, const StreamRequest& request);
  ~BinlogClient() override;

  PopResult next(EventBatch& batch, std::chrono::milliseconds wait) override;

 private:
  void run();
  void take(Bytes bytes);
  void publish();
  bool on_socket_idle();

  std::unique_ptr<DumpConnection> connection_;
  BoundedQueue<EventBatch> queue_;
  QueueGauges* gauges_;

  // Only the reading thread uses these.
  EventChecker checker_;
  StreamLocator locator_;
  Coordinates skip_until_;
  EventBatch batch_;
  std::size_t bytes_since_idle_ = 0;

  std::thread thread_;
};

}  // namespace rowcast
