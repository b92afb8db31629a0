#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "maxwell_takeover.h"
#include "request_table.h"
#include "rowcast/base/error.h"
#include "rowcast/io/file.h"
#include "sqlite_state_connection.h"
#include "table_state_store.h"

namespace rowcast {
namespace {

constexpr const char* kLocalTables = R"(
  CREATE TABLE checkpoint (id INTEGER PRIMARY KEY CHECK (id = 1), checkpoint TEXT NOT NULL);
  CREATE TABLE versions (id INTEGER PRIMARY KEY, position TEXT NOT NULL);
  CREATE TABLE definitions (database_name TEXT NOT NULL, table_name TEXT NOT NULL, since INTEGER NOT NULL,
                            until INTEGER NOT NULL, definition TEXT NOT NULL);
  CREATE UNIQUE INDEX definitions_by_end ON definitions (until, database_name, table_name);
)";

constexpr const char* kLocalRequestTables = R"(
  CREATE TABLE bootstrap (id INTEGER PRIMARY KEY AUTOINCREMENT, client_id TEXT NOT NULL, database_name TEXT NOT NULL,
                          table_name TEXT NOT NULL, where_clause TEXT, comment TEXT, is_complete INTEGER DEFAULT 0,
                          inserted_rows INTEGER DEFAULT 0, total_rows INTEGER DEFAULT 0, created_at TEXT,
                          started_at TEXT, completed_at TEXT);
  CREATE TABLE failures (id INTEGER PRIMARY KEY, failure TEXT NOT NULL);
)";

std::string database_path(const std::string& directory) { return directory + "/state.db"; }

SqliteConnection::Access access_of(const StateConfig& config) {
  return config.read_only ? SqliteConnection::Access::kReadOnly : SqliteConnection::Access::kReadWrite;
}

bool has_local_state(const std::string& directory) {
  std::error_code ignored;
  return std::filesystem::exists(database_path(directory), ignored);
}

std::optional<File> lock_directory(const StateConfig& config) {
  if (config.read_only) return std::nullopt;
  std::error_code failure;
  std::filesystem::create_directories(config.directory, failure);
  if (failure) {
    throw Error("Cannot create the state directory {}: {}. Give a writable state_dir.", config.directory,
                failure.message());
  }
  if (!has_local_state(config.directory)) sync_parent_directory(config.directory);
  File lock = File::open(config.directory + "/lock", O_RDWR | O_CREAT);
  if (!lock.try_lock()) {
    throw Error(
        "The state directory {} is in use: another rowcast has locked it. Stop that one, or give this one "
        "its own state_dir.",
        config.directory);
  }
  return lock;
}

// Requests have a file of their own, so that a request never waits for a checkpoint.
class LocalRequests final : public RequestTable {
 public:
  explicit LocalRequests(const StateConfig& config)
      : RequestTable({"bootstrap", "failures", "last_insert_rowid()"}, config.client_id),
        sqlite_(config.directory + "/requests.db", SqliteConnection::Access::kReadWrite) {
    sqlite_.create_tables_if_new(kLocalRequestTables);
  }

 private:
  StateConnection& sql() override { return sqlite_; }

  SqliteStateConnection sqlite_;
};

class LocalState final : public TableStateStore {
 public:
  explicit LocalState(const StateConfig& config)
      : TableStateStore({"checkpoint", "versions", "definitions"}, config),
        config_(config),
        lock_(lock_directory(config)),
        sqlite_(open(config)) {
    sqlite_.create_tables_if_new(kLocalTables);
    if (!config.read_only) sqlite_.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  }

  bool is_in_use() override {
    return File::open(config_.directory + "/lock", O_RDONLY | O_CREAT).is_locked();
  }
  // Maxwell's open requests come along, since they cannot be marked as done where they are.
  std::optional<MaxwellPosition> maxwell_position(const MaxwellQuery& query) override {
    if (config_.maxwell_database.empty()) return std::nullopt;
    auto found = take_over_from_maxwell(config_, config_.maxwell_database, query);
    if (!found || config_.read_only) return found;
    LocalRequests requests(config_);
    if (requests.due().empty()) {
      for (const SnapshotRequest& request : open_maxwell_requests(config_, config_.maxwell_database))
        requests.add(request);
    }
    return found;
  }
  std::unique_ptr<SnapshotRequests> open_requests() override {
    return std::make_unique<LocalRequests>(config_);
  }
  [[nodiscard]] std::string describe() const override { return "the directory " + config_.directory; }

 private:
  static SqliteStateConnection open(const StateConfig& config) {
    if (config.read_only && !has_local_state(config.directory))
      return {":memory:", SqliteConnection::Access::kReadWrite};
    return {database_path(config.directory), access_of(config)};
  }

  void read(const Work& work) override { work(sqlite_); }
  void transact(const Work& work) override {
    sqlite_.transact([&] { work(sqlite_); });
  }
  void write_checkpoint(StateConnection& sql, const std::string& literal) override {
    sql.run(fmt::format("REPLACE INTO checkpoint VALUES (1, {})", literal));
  }

  StateConfig config_;
  std::optional<File> lock_;
  SqliteStateConnection sqlite_;
};

}  // namespace

std::unique_ptr<StateStore> open_local_state(const StateConfig& config) {
  return std::make_unique<LocalState>(config);
}

std::optional<Checkpoint> local_checkpoint(const StateConfig& config) {
  if (!has_local_state(config.directory)) return std::nullopt;
  // A crash can leave a file without its tables, and with a journal that only a writer can roll back.
  if (SqliteStateConnection(database_path(config.directory), access_of(config))
          .number("PRAGMA user_version") == 0)
    return std::nullopt;
  StateConfig reading = config;
  reading.read_only = true;
  return LocalState(reading).checkpoint();
}

}  // namespace rowcast
