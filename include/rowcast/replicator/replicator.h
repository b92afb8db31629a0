#pragma once
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "rowcast/delivery/producer.h"
#include "rowcast/mysql/source.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/replicator/vitals.h"
#include "rowcast/state/state_store.h"

namespace rowcast {

// Each field is the option of that name.
struct ReplicatorConfig {
  PipelineConfig pipeline;
  std::string client_id;
  std::string destination;            // For the log.
  std::vector<std::uint32_t> scopes;  // As in a Checkpoint: that of the start, and that of now.
  std::uint32_t replica_server_id = 0;
  bool binlog_heartbeat = true;
  std::uint64_t reconnection_retries = 0;
  std::optional<Coordinates> init_position;
  bool replay = false;
  bool recapture_schema = false;
  bool stop_at_end = false;
  bool initial_snapshot = false;
  std::chrono::milliseconds heartbeat_interval{0};  // Of heartbeat messages; 0 for none.
  bool serves_requests = false;                     // Those of `rowcast bootstrap`.
  std::uint64_t snapshot_rows_per_second = 0;
};

// Between the replicator and the thread that takes signals.
struct Requests {
  std::atomic<bool> stop = false;
  std::atomic<bool> reopen = false;
  std::atomic<bool> restart = false;  // A stop that waits for the end of a transaction, to change the filter.
  std::atomic<bool> delivering = false;  // Until this is set, a stop has nothing to wait for.
};

// Streams the source's changes to the producer until it is asked to stop, keeping the position in the store.
// It throws what it cannot get past by connecting again, and leaves a position from which nothing is lost.
void replicate(const ReplicatorConfig& config, Source& source, StateStore& store, Producer& producer,
               Requests& requests, Vitals& vitals);

}  // namespace rowcast
