#pragma once
#include <map>
#include <set>
#include <vector>

#include "live_schema.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/schema/schema_file.h"

namespace rowcast {

// A SQL copy follows cascades, so it needs the details of each copied table and of each table that cascades
// into one, even if the stream has no row of it. This reads them from the server where the schema lacks them.
//
// The server's foreign keys do not hold yet while DDL that changes them is still ahead in the binlog. Such a
// table is read once that DDL has passed, and then counts as stale, since its copy may have missed cascades.
//
// Every call may throw ConnectionLost, or Error with the grant that the account lacks.
class DetailLearner {
 public:
  DetailLearner(Source& source, LiveSchema& live, Schema& schema, const Filter& filter,
                const SchemaFile* given)
      : source_(source), live_(live), schema_(schema), filter_(filter), given_(given) {}

  void learn_all(const Place& place);
  // Learns those tables, and the ones that cascade into them.
  void learn(std::vector<TableName> names, const Place& place);
  // Learns what a statement has left unknown, or has been in the way of. `place` lies just after it.
  void follow(const Statement& statement, const DdlOutcome& outcome, const Place& place);

  // Returns the copied tables that have to be read again.
  [[nodiscard]] std::set<TableName> take_stale_tables() { return std::exchange(stale_, {}); }

 private:
  struct Reading {
    TableName name;
    std::optional<Table> live;
  };

  [[nodiscard]] bool has_sure_details(const Table& table) const;
  void note_change(const DdlChange& change);
  void learn_databases(Catalogue& catalogue, const Place& place);
  std::optional<Reading> read(Catalogue& catalogue, const TableName& name);
  void do_without_grant(Catalogue& catalogue, const TableName& name);
  void settle(const Reading& reading, const NameTrace& ahead);
  void store(const TableName& name, const Table& found);
  void note_stale(const TableName& name);
  [[nodiscard]] std::set<TableName> copies_reached_from(const TableName& name) const;

  Source& source_;
  LiveSchema& live_;
  Schema& schema_;
  const Filter& filter_;
  const SchemaFile* given_;
  std::map<TableName, TableName> deferred_;  // It maps a table's key to a key that the DDL in its way names.
  std::set<TableName> unconfirmed_;          // The statement at hand may have changed these tables' cascades.
  std::set<TableName> doubted_;  // Later DDL has kept the server from confirming these tables' foreign keys.
  std::set<TableName> stale_;
};

}  // namespace rowcast
