#pragma once
#include <set>
#include <utility>

#include "../tracking/logged_statement.h"
#include "../tracking/schema_tracker.h"
#include "indirect_writes.h"
#include "rowcast/replicator/pipeline_config.h"
#include "transaction.h"
#include "watcher.h"

namespace rowcast {

// Decides what each logged statement means: a schema change, a message, a reason to stop, or nothing.
class StatementHandler {
 public:
  // `source` is null when reading files.
  StatementHandler(const PipelineConfig& config, SchemaTracker& schema, Source* source,
                   Watcher& watcher = Watcher::none())
      : config_(config),
        schema_(schema),
        watcher_(watcher),
        indirect_writes_(config.filter, schema.schema(), source) {}

  // Adds the statement's messages to `notices`. If it is not `wanted`, only its DDL counts.
  // Throws Undeliverable for changes to captured tables that the binlog does not hold.
  void take(const GroupTracker& tracker, const Event& event, bool wanted, std::vector<Notice>& notices);

 private:
  struct Occasion {
    const LoggedStatement& statement;
    const Event& event;
    std::uint32_t thread_id;
    Place place;
    std::vector<Notice>& notices;

    [[nodiscard]] Notice& add_notice() const;
  };

  [[nodiscard]] bool is_temporary(const Occasion& occasion, const TableName& name) const;
  [[nodiscard]] bool is_captured(const Occasion& occasion, const TableName& name) const;
  [[nodiscard]] bool is_announced(const DdlChange& change) const;
  bool follow_temporary_tables(const Occasion& occasion);
  void take_ddl(const Occasion& occasion, bool wanted);
  void take_dml(const Occasion& occasion);
  void refuse_indirect_writes(const Occasion& occasion, std::vector<TableName> written);
  void take_truncate(const Occasion& occasion);
  void take_partition_change(const Occasion& occasion, const PartitionChange& change);
  Notice* add_bulk_notice(const Occasion& occasion, const TableName& name) const;
  void refuse_or_skip(const Occasion& occasion, const std::string& what,
                      const std::string& way_to_tell = "") const;

  const PipelineConfig& config_;
  SchemaTracker& schema_;
  Watcher& watcher_;
  IndirectWrites indirect_writes_;
  // By thread id. Only sessions that log statements log their temporary tables, which can shadow real ones.
  std::set<std::pair<std::uint32_t, TableName>> temporary_tables_;
};

}  // namespace rowcast
