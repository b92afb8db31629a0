#pragma once
#include <memory>
#include <optional>
#include <set>

#include "absences.h"
#include "detail_learner.h"
#include "live_schema.h"
#include "rowcast/binlog/table_map.h"
#include "rowcast/row/plan.h"
#include "rowcast/schema/schema_file.h"
#include "schema_history.h"

namespace rowcast {

// Where a definition may come from when the tracked one is missing or wrong.
struct HealingConfig {
  Source* source = nullptr;                 // Null when reading files.
  std::shared_ptr<const SchemaFile> given;  // The user's schema_file, if any.
  // A dump also follows the DDL before its range, and as a last resort numbers the columns instead of
  // stopping.
  bool is_dump = false;
  bool needs_details = false;  // A SQL copy does.
};

// Keeps the schema right: it follows DDL, checks each TABLE_MAP, and relearns a table that does not fit.
// Its edits stay open in the history until the caller commits them or calls roll_back().
class SchemaTracker {
 public:
  SchemaTracker(SchemaHistory& history, const Filter& filter, HealingConfig healing);

  // A definition that fits `map`. Throws Undeliverable if there is none that can be trusted.
  [[nodiscard]] std::shared_ptr<const Table> resolve(const TableMap& map, const Place& place);

  // For a table with unconfirmed labels: learns those that the event's rows hold. Throws Undeliverable if
  // neither the server nor the schema_file tells one.
  void confirm_labels(const Plan& plan, const Event& rows, const Place& place);

  // With `describes`, it also looks up definitions that only the statement's messages need.
  DdlOutcome apply(const Statement& statement, const Place& place, bool describes);

  // Reads from the server what the schema lacks, or everything anew.
  void capture(const Position& position, Capture which);

  // Reads from the server the details that a SQL copy needs and the schema lacks.
  void learn_details(const Place& place);
  // Returns the tables whose copies have gone on without those details, and have to be read again.
  [[nodiscard]] std::set<TableName> take_stale_tables() {
    return details_ ? details_->take_stale_tables() : std::set<TableName>();
  }

  void roll_back();

  [[nodiscard]] const Schema& schema() const { return history_.schema; }
  // Changes whenever the schema may have.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

 private:
  [[nodiscard]] bool knows(const TableName& name) const;
  bool has_uncounted_hashes(const TableMap& map, const Table& table, const Place& place);
  [[nodiscard]] std::shared_ptr<const Table> given_table(const TableName& name, const Place& place) const;
  void take_given_tables(const std::string& database, const Place& place);
  std::shared_ptr<const Table> with_logged_labels(Table table);
  void follow_details(const Statement& statement, DdlOutcome& outcome, const Place& place);
  void capture_once(const Place& place);
  bool learn_quietly(const TableName& name, const Place& place);
  void doubt_creation(const TableName& name, const Place& place);
  bool survives_drop(const TableName& name, const Place& place);
  std::shared_ptr<const Table> relearn(const TableMap& map, const Place& place, const std::string& trouble);
  std::shared_ptr<const Table> adopt(Table table, std::string_view origin, const std::string& trouble);
  std::shared_ptr<const Table> remember(Table table);
  std::shared_ptr<const Table> give_up(const TableMap& map, const Place& place, const std::string& trouble,
                                       const std::string& obstacle);

  SchemaHistory& history_;
  const Filter& filter_;
  HealingConfig healing_;
  std::optional<LiveSchema> live_;
  std::optional<DetailLearner> details_;
  Absences absences_;                      // Until the first capture.
  std::set<std::string> given_databases_;  // Those whose tables have been taken from the schema_file.
  std::uint64_t generation_ = 1;
  bool captured_ = false;
  bool warned_of_numbers_ = false;
};

}  // namespace rowcast
