#pragma once
#include <set>
#include <utility>

#include "../tracking/logged_statement.h"
#include "../tracking/schema_tracker.h"
#include "indirect_writes.h"
#include "rowcast/replicator/pipeline_config.h"
#include "transaction.h"

namespace rowcast {

// Decides what each logged statement means: a schema change, a message, a reason to stop, or nothing.
class StatementHandler {
 public:
  // `source` is null when reading files.
  StatementHandler(const PipelineConfig& config, SchemaTracker& schema, Source* source)
      : config_(config),
        schema_(schema),
        indirect_writes_(config.filter, schema.schema(), source),
        names_(config.transforms.names(), config.filter) {}

  // Adds the statement's messages to `changes`. If that is null, the statement is not wanted and only its DDL
  // counts. Returns it if it may bear on a table's definition or rows. Throws Undeliverable for changes to
  // captured tables that the binlog does not hold.
  std::optional<Statement> take(const GroupTracker& tracker, const Event& event,
                                std::vector<StatementChange>* changes);

 private:
  struct StatementEvent {
    const LoggedStatement& statement;
    const Event& event;
    std::uint32_t thread_id;
    Place place;
    std::vector<StatementChange>* changes;

    [[nodiscard]] bool is_wanted() const { return changes != nullptr; }
    void add(Change::Content content) const;
  };

  [[nodiscard]] bool is_temporary(const StatementEvent& logged, const TableName& name) const;
  [[nodiscard]] bool is_captured(const StatementEvent& logged, const TableName& name) const;
  [[nodiscard]] bool is_announced(const DdlChange& change) const;
  bool follow_temporary_tables(const StatementEvent& logged);
  void take_ddl(const StatementEvent& logged);
  void take_dml(const StatementEvent& logged);
  void refuse_indirect_writes(const StatementEvent& logged, std::vector<TableName> written);
  void take_truncate(const StatementEvent& logged);
  void take_partition_change(const StatementEvent& logged, const PartitionChange& change);
  [[nodiscard]] std::shared_ptr<const Table> table_to_tell_of(const StatementEvent& logged,
                                                              const TableName& name) const;
  void refuse_or_skip(const StatementEvent& logged, const std::string& what,
                      const std::string& way_to_tell = "") const;

  const PipelineConfig& config_;
  SchemaTracker& schema_;
  IndirectWrites indirect_writes_;
  DistinctNames names_;
  // By thread id. Only sessions that log statements log their temporary tables, which can shadow real ones.
  std::set<std::pair<std::uint32_t, TableName>> temporary_tables_;
};

}  // namespace rowcast
