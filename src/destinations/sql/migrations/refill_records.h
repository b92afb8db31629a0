#pragma once
#include <map>

#include "ddl_step.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Leads from the source's present columns to those of an earlier definition, which a table of the target
// still has.
struct Lineage {
  // Each column stands for the later one of its name. `table` is null if it is unknown.
  static Lineage from(const Table* table);

  void follow(const DdlChange& change);
  // Returns the change from the earlier definition to this one.
  [[nodiscard]] DdlChange change_to(const Table& present) const;

  Table earlier;
  std::map<std::string, std::string> origins;  // For each present name, it has the earlier one.
};

// A table that has rows, and is to get all of them from the source again.
struct Refill {
  enum class Kind {
    kSweep,    // The table is written as usual. The work table has the keys that have not come again.
    kStaging,  // The table stands still, and the work table is written in its place.
  };

  Kind kind = Kind::kStaging;
  TableName work_table;  // A staging table is missing for as long as its columns are unknown.
  Lineage lineage;
  bool is_filling = false;  // The snapshot that it needs has begun.
  std::string client_id;
};

// A table of the target whose name the source has given up. If another table gets that name, this one takes
// its rows, so that what users have added stays with the name.
struct Vacancy {
  enum class Kind { kReplaced, kDropped, kRenamed };

  Kind kind = Kind::kReplaced;
  Lineage lineage;
  TableName name;  // These two are the source's, and only a renamed table has them.
  TableName new_name;
};

// The metadata table's records of refills and vacancies. A change shows here at once, and the step that it
// returns stores it.
class RefillRecords {
 public:
  RefillRecords(const CopyConfig& config, MetadataTable& metadata) : config_(config), metadata_(metadata) {}

  // The result lasts until the next change.
  [[nodiscard]] const Refill* of(const TableName& source);
  [[nodiscard]] const std::map<TableName, Refill>& all();
  [[nodiscard]] DdlStep record(const TableName& source, Refill refill);
  [[nodiscard]] DdlStep rename(const TableName& source, const TableName& new_name);
  [[nodiscard]] DdlStep erase(const TableName& source);

  [[nodiscard]] std::optional<Vacancy> vacancy(const std::string& key);
  [[nodiscard]] DdlStep record_vacancy(const std::string& key, const std::optional<Vacancy>& vacancy);

  void forget() { is_loaded_ = false; }

 private:
  const CopyConfig& config_;
  MetadataTable& metadata_;
  std::map<TableName, Refill> refills_;
  bool is_loaded_ = false;
};

}  // namespace rowcast::sql
