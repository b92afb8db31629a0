#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rowcast/mysql/connection.h"
#include "rowcast/schema/schema.h"
#include "rowcast/state/checkpoint.h"
#include "rowcast/state/snapshot_requests.h"

namespace rowcast {

// One step of the schema history. Ids count from 1, and version 0 is the empty schema.
struct SchemaVersion {
  std::uint64_t id = 0;
  Position position;  // The version holds from here on.
  std::vector<SchemaEdit> edits;
};

// What Maxwell has left of one client.
struct MaxwellPosition {
  std::string database;          // It holds Maxwell's tables.
  Coordinates at;                // The end of the last rows event that it delivered.
  std::optional<GtidSet> gtids;  // Maxwell has these only in GTID mode.
  Schema schema;                 // It lacks lengths, defaults and unique keys, and its edits are still open.
};

struct MaxwellQuery {
  std::uint64_t server_id = 0;
  int lower_case_table_names = 0;
};

// Keeps the checkpoint and the schema history. One thread at a time uses it. Failures throw Error.
class StateStore {
 public:
  virtual ~StateStore() = default;

  [[nodiscard]] virtual std::optional<Checkpoint> checkpoint() = 0;

  [[nodiscard]] virtual bool has_schema(std::uint64_t id) = 0;
  // Puts the definitions of a version that it has into an empty schema.
  virtual void load_schema(std::uint64_t id, Schema& schema) = 0;
  // The version in force at `position` or, if the history does not reach back that far, the oldest one.
  // It comes without its edits.
  [[nodiscard]] virtual std::optional<SchemaVersion> nearest_version(const Position& position) = 0;

  // Both saves are atomic and durable. The versions follow one another, and replace any stored ones from
  // their first id on. A checkpoint also discards those after its own, and may discard old ones.
  virtual void save_history(std::span<const SchemaVersion> versions) = 0;
  virtual void save(const Checkpoint& checkpoint, std::span<const SchemaVersion> versions) = 0;

  // Returns only while no other instance can have taken the state over. Any thread may call it, often.
  virtual void confirm_ownership() {}
  // Whether a daemon has it open.
  [[nodiscard]] virtual bool is_in_use() = 0;
  // Waits while that Maxwell runs, unless the state is open only for reading.
  [[nodiscard]] virtual std::optional<MaxwellPosition> maxwell_position(const MaxwellQuery& query) = 0;
  [[nodiscard]] virtual std::unique_ptr<SnapshotRequests> open_requests() = 0;
  [[nodiscard]] virtual std::string describe() const = 0;
};

struct StateConfig {
  std::string directory;
  std::uint64_t max_schemas = 0;  // How many versions to keep.
  bool read_only = false;         // Takes no lock and discards what it is asked to save.
  std::string client_id;

  // For state in the directory: the database in which Maxwell left this client's position, if it did.
  std::string maxwell_database;

  // For state in MySQL.
  std::string database;
  std::vector<Endpoint> servers;  // The first writable one is used.
  bool stands_by = false;         // Waits while another instance has the state.
  bool awaits_writes = false;     // Waits while the server is read-only, if it has a saved position.

  // The database whose rows are a state and no data, if there is one.
  [[nodiscard]] const std::string& hidden_database() const {
    return database.empty() ? maxwell_database : database;
  }
};

// Keeps the state in SQLite, in a directory that one process locks.
std::unique_ptr<StateStore> open_local_state(const StateConfig& config);
// Takes no lock and makes no directory.
[[nodiscard]] std::optional<Checkpoint> local_checkpoint(const StateConfig& config);

// Keeps the state in tables of its own, beside any of Maxwell's. One process at a time leases them.
std::unique_ptr<StateStore> open_mysql_state(const StateConfig& config);

// What the config's database holds for its client.
struct StateDatabase {
  bool has_own_position = false;
  bool has_maxwell_position = false;
  bool denies_writes = false;  // The account has no right to write there.
  bool takes_writes = false;   // Maxwell or rowcast has made it, and the account can write to it now.
};
[[nodiscard]] StateDatabase survey_state_database(const StateConfig& config);

}  // namespace rowcast
