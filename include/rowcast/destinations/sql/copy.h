#pragma once
#include <functional>
#include <set>

#include "rowcast/destinations/sql/metadata_table.h"
#include "rowcast/destinations/sql/moment.h"
#include "rowcast/destinations/sql/type_rules.h"
#include "rowcast/mysql/connection.h"
#include "rowcast/row/filter.h"
#include "rowcast/schema/statement.h"
#include "rowcast/transform/projection.h"
#include "rowcast/transform/script.h"

namespace rowcast::sql {

struct CopyConfig {
  Url url;
  std::string client_id;
  bool follows_ddl = true;
  bool drops_tables = false;
  Keep keep = Keep::kCurrent;
  bool is_verifier = false;     // It keeps no position, and leaves the unfinished DDL of others alone.
  bool is_for_cutover = false;  // It may go on with a copy whose cutover has begun.
  // Whether a table can be read from the source again.
  bool has_source = true;
  std::vector<Endpoint> sources;  // These can be asked how they compare text.
  std::size_t batch_bytes = std::size_t{4} << 20;
  std::function<bool(const TableName&)> captures = [](const TableName&) { return true; };
  Transforms transforms;
  std::shared_ptr<Script> script;  // Only a daemon's copy can have one.
  const Filter* filter = nullptr;  // A daemon's copy needs it. It must outlive the copy.
  bool fills_tables = false;       // A table that turns out to lack rows gets a snapshot.
  TypeRules type_rules;
  bool copies_indexes = true;
};

// Whether the target's key tells the source's rows apart. A key that the target generates itself does not.
[[nodiscard]] bool has_key_for(const Table& target, const Table& source);

// Where one of the source's columns goes in a table of the target.
struct CopiedColumn {
  enum class Form { kAsItIs, kHashed, kMasked, kExcluded, kMissing };

  Form form;
  const Column* target = nullptr;    // It is null for kExcluded and kMissing.
  const ColumnMask* mask = nullptr;  // It is set for kMasked, which is any mask but a hash.
};
CopiedColumn copied_column(const CopyConfig& config, const Dialect& dialect, const TableName& source,
                           const Column& column, const Table& target);
// Takes the place of Dialect::stored() for a column whose form is kHashed.
Value hashed_value(const CopyConfig& config, const ColumnPlan& column, const Cell& cell, Buffer& scratch);
// Returns what the target holds for a cell, in any form that has a target.
Value copied_value(const CopyConfig& config, const Dialect& dialect, const CopiedColumn& copied,
                   const ColumnPlan& column, const Cell& cell, Buffer& scratch);

// Writes the rows of one plan. Each change has a version above that of all before it.
class TableWriter {
 public:
  enum class Mode {
    kMirror,       // The copy ends up with the row, whatever it had.
    kPlainInsert,  // The plain modes are SQL's INSERT and UPDATE, and take the row of an insert.
    kPlainUpdate,
  };

  virtual ~TableWriter() = default;
  virtual void write(const RowMap& row, Moment moment, Mode mode) = 0;
  // Returns what that version becomes in the table, which may hold higher ones from elsewhere.
  [[nodiscard]] virtual std::uint64_t stored_version(std::uint64_t version) = 0;
};

// How flat records are written, in place of what the target's own key implies.
struct WriteRules {
  std::vector<std::string> key;
  std::vector<std::string> assigned;  // Updates assign these or, if it is empty, all outside the key.
};

enum class TypeOrigin {
  kDeclared,
  kGuessed,  // Messages without a schema leave their columns' types to be guessed from the values.
  kScript,   // A script has added columns to a table that is prepared already.
};
enum class SnapshotExtent { kWholeTable, kSomeRows };

class SetChanges;

class FilledTables;

// A SQL database that follows changes. Nothing shows there until commit(). After any failure, discard it.
class Copy {
 public:
  explicit Copy(CopyConfig config);
  ~Copy();

  [[nodiscard]] TargetSession& session() { return session_; }
  [[nodiscard]] MetadataTable& metadata() { return metadata_; }
  // Says that a change has the same version in each run that gives this name.
  void continue_series(const std::string& name);
  // Says that the versions are those of a daemon, which go on from the checkpoint in that metadata entry.
  void continue_from_checkpoint(const std::string& entry);
  // Names the series whose versions the target keeps, and is empty if it keeps none.
  [[nodiscard]] std::string series() const;
  // Returns null if the target has no table for it. The result is true until a definition changes.
  [[nodiscard]] std::shared_ptr<const TargetTable> find(const TableName& source);

  // Makes the table or adds its columns. With guessed types, it leaves room for other values.
  std::shared_ptr<const TargetTable> prepare(const Table& source, TypeOrigin types = TypeOrigin::kDeclared);
  // The writer prepares the table at its first row.
  [[nodiscard]] std::unique_ptr<TableWriter> open(std::shared_ptr<const Plan> plan, WriteRules rules = {},
                                                  TypeOrigin types = TypeOrigin::kDeclared);
  [[nodiscard]] SetChanges& set_changes();
  void truncate(const TableName& source, Moment moment);
  // Does so for one shard of a table that came merged.
  void truncate_shard(const TableName& merged, const std::string& shard_id, Moment moment);
  // Call it before a table's snapshot. Readers keep the rows that they have, and those which a snapshot of
  // the whole table does not bring are gone at its end.
  void start_snapshot(const Table& source, SnapshotExtent extent, Moment moment);
  // Call it after a snapshot's last row.
  void finish_snapshot(const Table& source, Moment moment);
  // Has the table's indexes and comments brought to that definition, right after the next commit. A new
  // table, a schema change and a snapshot need no call.
  void request_indexes(const Table& source);
  // `id` tells the change from all others, and is the same in a replay. Where DDL commits, commit first.
  void follow(const DdlChange& change, const std::string& id, Moment moment);
  // Whether the copy has been given all of the table, and no snapshot of all of it is under way. Without a
  // source, that has to be assumed.
  [[nodiscard]] bool is_filled(const TableName& source) const;
  [[nodiscard]] FilledTables& filled_tables();
  // Whether the table has a key in the copy, or will get one.
  [[nodiscard]] bool has_key_for(const Table& source);
  // These collect the tables whose rows have to be read from the source again.
  void request_resnapshot(const TableName& source);
  [[nodiscard]] std::vector<TableName> take_resnapshot_requests();

  // Whether readers see the table as it once was, while find() gives a staging table that a snapshot is to
  // fill.
  [[nodiscard]] bool is_refilling(const TableName& source) const;
  // Requests a snapshot for each such table that the daemon's checkpoint has none for.
  void resume_refills(const std::set<TableName>& being_read);

  [[nodiscard]] std::uint64_t uncommitted_rows() const;
  // Starts what is gathered on its way.
  void send();
  // Drops what is gathered, before a rollback to a savepoint.
  void discard();
  std::shared_future<void> commit(std::vector<TargetStatement> metadata_writes);

 private:
  struct Parts;

  CopyConfig config_;
  TargetSession session_;
  MetadataTable metadata_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rowcast::sql
