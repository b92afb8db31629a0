#pragma once
#include <memory>
#include <string>

#include "rowcast/mysql/binlog_client.h"
#include "rowcast/mysql/binlog_gaps.h"
#include "rowcast/row/filter.h"

namespace rowcast {

class Source;

// The hosts that answer have not received all the transactions that were delivered. A replica may yet do so.
class SourceBehind : public BinlogRefused {
 public:
  using BinlogRefused::BinlogRefused;
};

// Where the daemon's stream of events comes from. Every call may throw ConnectionLost.
class BinlogSource {
 public:
  virtual ~BinlogSource() = default;

  // Chooses a server that can go on from `position` (any, if null), a writable one first, and checks its
  // settings. Throws Error for a setting that rules out streaming, and BinlogRefused or SourceBehind if no
  // server that answers has that position.
  virtual void connect(const Position* position) = 0;
  // Throws Error if the filter asks for what the chosen server can never give.
  virtual void require_servable(const Filter& /*filter*/) const {}
  // Null unless the chosen server could come to replicate without logging it.
  [[nodiscard]] virtual std::unique_ptr<ReplicationWatch> watch_replication() const { return nullptr; }

  // The form in which a saved position means something on the chosen server.
  [[nodiscard]] virtual Position adopt(Position position) const = 0;
  // The end of the binlog. Its GTID set, given in GTID mode, may be a few transactions off.
  [[nodiscard]] virtual Position end() = 0;
  [[nodiscard]] virtual std::unique_ptr<EventSource> open(const StreamRequest& request) const = 0;

  [[nodiscard]] virtual bool gtid_mode() const = 0;
  [[nodiscard]] virtual std::string describe() const = 0;

  // The server that answers for definitions and snapshots. Without one, the binlog must describe its own
  // tables, and no snapshot can be taken.
  [[nodiscard]] virtual Source* server() { return nullptr; }
};

}  // namespace rowcast
