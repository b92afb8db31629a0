#pragma once
#include <cstdint>
#include <optional>
#include <string>

#include "client.h"
#include "offsets.h"
#include "range_reader.h"
#include "session.h"

namespace rowcast::kafka {

// Names the checkpoint topic of a transactional id. No two ids share one.
std::string checkpoint_topic_name(const std::string& transactional_id);

// The compacted topic behind exactly_once. Nobody else's transactions touch it, and it never expires.
//
// Partition 0 takes an entry for each transaction. Partition 1 takes a claim from each instance before it
// fences the earlier one. Kafka reports a transaction that timed out just as it reports fencing, so the
// claims are how an instance knows whether to start over or to leave.
class CheckpointTopic {
 public:
  struct Entry {
    std::string checkpoint;
    std::string commit_id;
    // These are the transaction's records, and those of earlier ones whose commit marker was not seen yet.
    OffsetsByPartition offsets;
  };
  struct LastEntry {
    std::optional<Entry> entry;
    // Its marker was dropped, so nothing says whether it committed. It was written after all its records
    // were stored, so it is right to complete it either way.
    bool is_in_doubt = false;
    bool is_hanging = false;  // A transaction is still open in the partition of the entries.
  };

  CheckpointTopic(const Settings& settings, ClientMonitor& monitor);

  [[nodiscard]] Partition entry_partition() const;

  // Creates the topic if need be, and records that this instance is the newest.
  void claim();
  // Both throw Error if a newer instance has claimed. The first waits for the answer; the second may give up.
  void confirm_claim(Client& client);
  bool try_confirm_claim(Client& client, int timeout_ms);

  // Tells a commit from every other one, by this instance or any other.
  [[nodiscard]] std::string commit_id(std::uint64_t ticket) const;
  // Adds the entry to the session's open transaction.
  void write(Session& session, const Entry& entry) const;
  // Earlier transactions must have been ended, by fencing their producer.
  [[nodiscard]] LastEntry read_last(RangeReader& committed);

 private:
  rd_kafka_resp_err_t ask_for_topic(Client& client, int replicas);
  void create_topic(Client& client, int brokers);
  void require_compaction(Client& client);
  [[nodiscard]] std::optional<Entry> find_entry_in_doubt(OffsetRange range, std::int64_t stable_offset);

  const Settings& settings_;
  ClientMonitor& monitor_;
  std::string topic_;
  std::int64_t claim_offset_ = -1;
};

}  // namespace rowcast::kafka
