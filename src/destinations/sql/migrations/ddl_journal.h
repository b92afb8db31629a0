#pragma once
#include <deque>
#include <set>
#include <utility>

#include "ddl_step.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Runs the steps of one schema change so that a crash neither repeats nor loses any. Where DDL is part of the
// transaction that needs nothing. Elsewhere the metadata table holds them, until a later commit has passed
// the change.
class DdlJournal {
 public:
  // Finishes the steps that an earlier run began.
  DdlJournal(TargetSession& session, MetadataTable& metadata, const CopyConfig& config);

  // If the change was done in an earlier run, this also brings back its requests for snapshots.
  [[nodiscard]] bool has_done(const std::string& id);
  // Steps that no change of the source has caused have no id.
  void run(const std::string& id, std::vector<DdlStep> steps);
  // Returns the statements that have to go with the next commit.
  [[nodiscard]] std::vector<TargetStatement> settle();

  // The requests are journalled with each change, so that one which is not run again still makes them.
  void request_resnapshot(const TableName& source) { resnapshot_requests_.push_back(source); }
  // Returns whether there was a request.
  bool withdraw_resnapshot_request(const TableName& source) {
    return std::erase(resnapshot_requests_, source) > 0;
  }
  [[nodiscard]] std::vector<TableName> take_resnapshot_requests() {
    return std::exchange(resnapshot_requests_, {});
  }

 private:
  void finish();
  void save();
  void run_step(const DdlStep& step);
  std::string fingerprint(const DdlStep& step);

  TargetSession& session_;
  MetadataTable& metadata_;
  std::string name_;
  std::vector<TableName> resnapshot_requests_;
  std::map<std::string, std::vector<TableName>> done_;  // Each change has the requests as it left them.
  std::set<std::string> passed_;
  std::deque<DdlStep> steps_;
};

}  // namespace rowcast::sql
