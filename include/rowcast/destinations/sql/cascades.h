#pragma once
#include <set>

#include "rowcast/chunk/cascade_graph.h"
#include "rowcast/chunk/chunk.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Repeats in a copy what the source's foreign keys did without logging it. It must hear of everything that
// the copy gets, just before the copy does. It borrows the copy, and shares its fate after a failure.
class Cascades {
 public:
  Cascades(Copy& copy, const CopyConfig& config);
  ~Cascades();

  // Takes any change of the daemon's. It returns the rows of a RowRun that are to be written, which last
  // until the next call: a snapshot's may have been read before a cascade.
  std::span<const RowMap> observe(const Change& change);
  // Says which tables have a snapshot that goes on from an earlier run.
  void resume(const std::set<TableName>& being_read);

  // These take the changes of messages. The first is for any row of the graph's first table, even one that is
  // not to be written.
  void observe_parent(const std::shared_ptr<const CascadeGraph>& graph,
                      const std::shared_ptr<const Plan>& plan, const RowMap& row, Moment moment);
  void observe_write(const RowMap& row, Moment moment);
  void observe_schema_change(const DdlChange& change);

  // Gives the copy all that is gathered. Anything else that changes or reads its tables needs this first.
  void flush();
  // Returns the tables whose rows cascades may have changed since the last call.
  [[nodiscard]] std::set<TableName> take_changed_tables();
  // Drops what is gathered, before a rollback to a savepoint.
  void discard();
  // Flushes, and returns the statements that must come before the next checkpoint.
  [[nodiscard]] std::vector<TargetStatement> settle();
  // Asks the copy for new snapshots of the tables in which a cascade could not be followed.
  void request_resnapshots();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace rowcast::sql
