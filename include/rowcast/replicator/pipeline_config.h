#pragma once
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/binlog/position.h"
#include "rowcast/row/filter.h"
#include "rowcast/schema/schema_file.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Whose rules say which schema changes the producer is told of.
enum class DdlAudience { kNone, kMaxwell, kDebezium, kCopy };

// What the daemon and a dump both need to turn events into changes.
struct PipelineConfig {
  Filter filter;
  std::string filter_text;
  Transforms transforms;
  DdlAudience output_ddl = DdlAudience::kNone;
  bool output_truncate = false;                                   // And changes of whole partitions.
  std::string_view no_truncate_option = "output_truncate=false";  // For the warning, where that is off.
  bool output_row_query = false;
  bool skips_statement_dml = false;
  std::shared_ptr<const SchemaFile> given_schema;  // From schema_file.
  std::string spill_directory;
  std::size_t memory_limit = 0;
  std::size_t encoder_threads = 0;  // With 0, they follow the cores.
  std::size_t snapshot_connections = 1;

  // Half of the limit is the producer's, and the rest leaves room for buffers that double as they grow.
  [[nodiscard]] std::size_t queue_bytes() const { return memory_limit / 8; }
  [[nodiscard]] std::size_t spool_bytes() const { return memory_limit / 8; }
  [[nodiscard]] std::size_t snapshot_chunk_bytes() const {
    return memory_limit / 16;
  }  // Two are held at a time.
  [[nodiscard]] std::size_t prepared_xa_bytes() const { return memory_limit / 8; }
};

// Each field is the option of that name.
struct DaemonConfig {
  PipelineConfig pipeline;
  std::string client_id;
  std::string destination;            // For the log.
  std::vector<std::uint32_t> scopes;  // The Checkpoint::scopes of the start and of now.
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

}  // namespace rowcast
