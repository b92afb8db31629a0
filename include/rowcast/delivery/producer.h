#pragma once
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/row/row_map.h"
#include "rowcast/schema/statement.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Takes the rows of one plan for the producer that made it.
class TableSink {
 public:
  virtual ~TableSink() = default;

  // Borrows the row for this call only. Blocks while the destination is behind.
  virtual void send(const RowMap& row) = 0;
  // For each row of the open transaction that an earlier run has sent.
  virtual void recount(const RowMap& /*row*/) {}
};

// A line drawn under everything that a producer has accepted so far.
struct Receipt {
  // Saved with the checkpoint, and given to resume() at the next start.
  std::string mark;
  // Returns once all above the line is as durable as the destination can make it, or throws. It is called on
  // another thread while the producer goes on, and never after the producer is destroyed.
  std::function<void()> await_durable;
};

// Delivers changes to one destination, in the order given. Only the replicator thread calls it, and it
// outlives its sinks. After any call throws, what came since the last awaited receipt may or may not have
// arrived: discard the producer and replay from the saved position.
class Producer {
 public:
  virtual ~Producer() = default;

  // Whether seal() stores the checkpoint in the destination, atomically with the changes.
  [[nodiscard]] virtual bool keeps_checkpoint() const { return false; }
  // The checkpoint that the destination holds, which wins over the local one. Asked once, first of all.
  [[nodiscard]] virtual std::optional<std::string> kept_checkpoint() { return std::nullopt; }
  // If so, it is sealed only between source transactions, and what it has not sealed is given up on a stop.
  [[nodiscard]] virtual bool keeps_transactions_whole() const { return false; }
  // If so, it is sealed before each transaction that has a schema change or a TRUNCATE.
  [[nodiscard]] virtual bool needs_seal_before_ddl() { return false; }
  // The tables that it needs a snapshot of, since the last call.
  [[nodiscard]] virtual std::vector<TableName> take_snapshot_wishes() { return {}; }
  // Called once, before any change, with the mark of the checkpoint that the replay starts from, or with
  // none if what follows is no replay.
  virtual void resume(std::string_view /*mark*/) {}
  // Gives it a way to put another mark into the last checkpoint, which is durable when that returns.
  virtual void allow_moving_mark(const std::function<void(std::string)>& /*move_mark*/) {}

  [[nodiscard]] virtual std::unique_ptr<TableSink> open_table(
      std::shared_ptr<const Projection> projection) = 0;
  virtual void send_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope) = 0;
  virtual void send_truncate(const Table& table, const Envelope& envelope) = 0;
  // Not for a SQL copy, which is told by send_ddl() and reads the table again.
  virtual void send_partition_change(const Table& /*table*/, const PartitionChange& /*change*/,
                                     const Envelope& /*envelope*/) {}
  // Before the first and after the last row of a table's snapshot. The stream's changes go on in between.
  virtual void send_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope) = 0;
  virtual void send_heartbeat() {}
  // How many of the last rows of the open transaction it has kept back, so that a seal does not cover them.
  [[nodiscard]] virtual std::uint64_t rows_held() const { return 0; }

  // Starts what is buffered on its way, without waiting for it. Called whenever the source is idle, and at
  // least a few times a second, so it is also where a failure in the background is thrown.
  virtual void flush() = 0;

  // Flushes and draws the line. `checkpoint` is the position there, for a producer that keeps it.
  [[nodiscard]] virtual Receipt seal(std::string_view checkpoint) = 0;
  // How often to seal while there is a backlog.
  [[nodiscard]] virtual std::chrono::milliseconds busy_seal_interval() const {
    return std::chrono::milliseconds(200);
  }

  // Whether to seal without waiting for that interval. Cheap enough to ask between row events.
  [[nodiscard]] virtual bool wants_seal() const { return false; }

  // Lets go of a file that has been rotated away. The caller seals before and after it.
  virtual void reopen() {}
};

}  // namespace rowcast
