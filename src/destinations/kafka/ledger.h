#pragma once
#include <cstdint>
#include <optional>
#include <string>

#include "client.h"

namespace rowcast::kafka {

// The name of the ledger's topic for a transactional id. No two ids share one.
std::string ledger_topic(const std::string& transactional_id);

// The compacted topic behind exactly_once. Nobody else's transactions touch it, and it never expires.
//
// Partition 0 takes the checkpoint of each transaction. Partition 1 takes a claim from each instance before
// it fences the earlier one. Kafka reports a transaction that timed out just as it reports fencing, so the
// claims are how an instance knows whether to start over or to leave.
class Ledger {
 public:
  struct Entry {
    std::string checkpoint;
    std::string stamp;
  };

  static constexpr std::string_view kCheckpointKey = "checkpoint";

  Ledger(const Settings& settings, Watch& watch);

  [[nodiscard]] const std::string& topic() const { return topic_; }

  // Creates the topic if need be, and records that this instance is the newest.
  void claim();
  // Both throw Error if a newer instance has claimed. The first waits for the answer; the second may give up.
  void confirm_claim(Client& client);
  bool try_confirm_claim(Client& client, int timeout_ms);

  // Tells a commit from every other one, by this instance or any other.
  [[nodiscard]] std::string stamp(std::uint64_t ticket) const;
  // Adds the checkpoint to the producer's open transaction. Its delivery report has no slot.
  [[nodiscard]] rd_kafka_resp_err_t write(Client& producer, const std::string& checkpoint,
                                          std::uint64_t ticket);
  // The last committed entry. Earlier transactions must have been ended, by fencing their producer.
  [[nodiscard]] std::optional<Entry> read_last();

 private:
  struct Extent {
    std::int64_t low = 0;
    std::int64_t high = 0;
    bool operator==(const Extent&) const = default;
  };

  Extent extent(Client& consumer);
  Extent settled_extent(Client& consumer);
  rd_kafka_resp_err_t ask_for_topic(Client& client, int replicas);
  void create_topic(Client& client, int brokers);
  void require_compaction(Client& client);
  [[nodiscard]] std::optional<Entry> last_between(Client& consumer, std::int64_t start, std::int64_t end);

  const Settings& settings_;
  Watch& watch_;
  std::string topic_;
  std::int64_t claim_offset_ = -1;
};

}  // namespace rowcast::kafka
