#pragma once
#include <functional>

#include "../tables/filled_tables.h"
#include "refiller.h"

namespace rowcast::sql {

// Follows one schema change of the source in the target.
//
// At the source, views and grants go by a table's name. So when another table takes a name, as in an online
// schema change, the target's table of that name stays and takes the other's definition and rows.
class DdlFollower {
 public:
  // It gives the statements that close all rows of a table that keeps old ones.
  using Closing = std::function<std::vector<std::string>(const TargetTable& target)>;

  DdlFollower(const CopyConfig& config, TargetSession& session, Tables& tables, Indexes& indexes,
              Refiller& refiller, const FilledTables& filled, Closing closing)
      : config_(config),
        session_(session),
        tables_(tables),
        indexes_(indexes),
        refiller_(refiller),
        filled_(filled),
        closing_(std::move(closing)) {}

  // `change` is what Tables::typed() gave.
  void follow(const DdlChange& change, const std::string& id);

 private:
  // A table that comes to have a name.
  struct Arrival {
    TableName name;                   // This is the source's.
    std::optional<Table> definition;  // It has that name, and is missing if it is unknown.
    std::optional<TableName> rows;    // This table of the target has them, and is not needed afterwards.
    bool is_complete = false;
    Owner owner;  // It is that of `rows`.
  };

  // What users have added to a table, with the most telling first.
  struct Additions {
    bool has_views = false;
    bool has_columns = false;
    std::size_t indexes = 0;
    bool has_grants = false;

    auto operator<=>(const Additions&) const = default;
  };

  void run(const std::string& id);
  void follow_without_ddl(const DdlChange& change);
  void plan_create(const DdlChange& change);
  void plan_drop(const TableName& source, const Table* definition);
  void plan_closing(const TableName& source);
  void plan_refill(const DdlChange& change);
  void plan_alter(const DdlChange& change);
  void plan_alter_in_place(const DdlChange& change, const TargetTable& live);
  void plan_alter_staged(const DdlChange& change);

  void plan_rename(const DdlChange& change);
  [[nodiscard]] bool outranks_dropped_table(const DdlChange& change, const Vacancy& vacancy);
  [[nodiscard]] Additions additions_to(const TableName& source, const Table& definition);
  void plan_staying(const DdlChange& change, Arrival arrival);
  void plan_move(const Arrival& arrival);
  [[nodiscard]] std::optional<Vacancy> vacancy_of(const TableName& source);
  void plan_takeover(const Vacancy& vacancy, const Arrival& arrival);
  void bring_back(const Vacancy& vacancy);

  [[nodiscard]] bool is_copied(const TableName& source);
  [[nodiscard]] Lineage lineage_of(const TableName& source, const Table* definition);
  [[nodiscard]] std::string vacancy_key(const TableName& source);
  void request_resnapshot(const TableName& source);

  const CopyConfig& config_;
  TargetSession& session_;
  Tables& tables_;
  Indexes& indexes_;
  Refiller& refiller_;
  const FilledTables& filled_;
  Closing closing_;
  DdlSteps steps_;  // These have been planned, and have yet to run.
};

}  // namespace rowcast::sql
