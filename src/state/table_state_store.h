#pragma once
#include "rowcast/state/state_store.h"
#include "state_connection.h"

namespace rowcast {

// The schema history in two SQL tables. A definition holds for the versions since <= id < until, so that
// loading any version, adding one and dropping old ones each cost no more than the rows involved. A database
// has an empty table name.
class TableStateStore : public StateStore {
 public:
  [[nodiscard]] std::optional<Checkpoint> checkpoint() final;
  [[nodiscard]] bool has_schema(std::uint64_t id) final;
  void load_schema(std::uint64_t id, Schema& schema) final;
  [[nodiscard]] std::optional<SchemaVersion> nearest_version(const Position& position) final;
  void save_history(std::span<const SchemaVersion> versions) final;
  void save(const Checkpoint& checkpoint, std::span<const SchemaVersion> versions) final;

 protected:
  struct Tables {
    std::string checkpoint;
    std::string versions;
    std::string definitions;
    std::string is_own_row = "1";  // The condition for this client's rows.
    std::string row_prefix;        // Each inserted row starts with these values.
  };
  using Work = std::function<void(StateConnection&)>;

  TableStateStore(Tables tables, const StateConfig& config)
      : tables_(std::move(tables)), max_schemas_(config.max_schemas), read_only_(config.read_only) {}

  // read() and transact() may run the work more than once.
  virtual void read(const Work& work) = 0;
  virtual void transact(const Work& work) = 0;
  virtual void write_checkpoint(StateConnection& sql, const std::string& literal) = 0;

 private:
  void append(StateConnection& sql, std::span<const SchemaVersion> versions) const;
  void end_history_at(StateConnection& sql, std::uint64_t id) const;

  Tables tables_;
  std::uint64_t max_schemas_;
  bool read_only_;
};

}  // namespace rowcast
