#pragma once
#include <optional>
#include <string_view>
#include <vector>

#include "checkpoint_topic.h"
#include "offsets.h"
#include "session.h"

// A coordinator drops the marker that ends a transaction if the partition has no leader (KAFKA-20734). The
// records then hang, and share the fate of the producer's next transaction there. Aborted records could thus
// appear, and committed ones vanish. These functions undo both, at the start of a session.
namespace rowcast::kafka {

// A client cannot write a marker by itself, so it sends a record with this key and aborts that.
inline constexpr std::string_view kFillerKey = "rowcast-abort";

// Gives those partitions in which a transaction stays open for longer than a healthy one does.
std::vector<Partition> find_open_transactions(Client& client, const std::vector<Partition>& partitions);

// Aborts whatever our producer has hanging in the partitions. Returns those in which a transaction is still
// open, which is then another producer's. The session must have no open transaction.
std::vector<Partition> abort_hanging_transactions(Session& session, std::vector<Partition> partitions);

// Makes sure that consumers get all records of the last commit.
class Recovery {
 public:
  // The session must have fenced the earlier ones, and sent nothing.
  Recovery(const Settings& settings, ClientMonitor& monitor, Session& session, CheckpointTopic& checkpoints);

  [[nodiscard]] const std::optional<CheckpointTopic::Entry>& last_entry() const { return last_.entry; }

  // Sends the entry's records again where they were aborted. Returns true if the entry must then be
  // committed anew, in the session's open transaction.
  [[nodiscard]] bool resend_lost_records();

 private:
  void forget_deleted_records();
  [[nodiscard]] std::vector<Partition> find_own_hanging(const Watermarks& stable) const;
  void require_reading();
  void end_transactions();
  void forget_visible_records(const std::map<Partition, OffsetRange>& ranges);
  [[nodiscard]] std::map<Partition, OffsetRange> last_records() const;
  [[nodiscard]] std::map<Partition, OffsetRange> whole_ranges() const;
  [[nodiscard]] std::size_t resend();

  const Settings& settings_;
  ClientMonitor& monitor_;
  Session& session_;
  const Partition entry_partition_;
  RangeReader committed_;
  CheckpointTopic::LastEntry last_;
  OffsetsByPartition unverified_;
};

}  // namespace rowcast::kafka
