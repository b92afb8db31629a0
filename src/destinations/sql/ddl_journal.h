#pragma once
#include <deque>
#include <set>

#include "alteration.h"

namespace rowcast::sql {

// Runs the steps of one schema change so that a crash neither repeats nor loses any. Where DDL is part of the
// transaction that needs nothing. Elsewhere the book holds them, until a later commit has passed the change.
class DdlJournal {
 public:
  // Finishes the steps that an earlier run began.
  DdlJournal(TargetSession& session, MetadataTable& metadata, const CopyConfig& config);

  // If so, its wishes are back among `wishes`.
  [[nodiscard]] bool has_done(const std::string& id);
  void run(const std::string& id, std::vector<DdlStep> steps);
  // What goes with the next commit.
  [[nodiscard]] std::vector<TargetStatement> settle();

  std::vector<TableName> resnapshot_requests;

 private:
  void finish();
  void save();
  std::string fingerprint(const TableName& target_name);

  TargetSession& session_;
  MetadataTable& metadata_;
  std::string name_;
  std::map<std::string, std::vector<TableName>> done_;  // Each with the wishes as it left them.
  std::set<std::string> passed_;
  std::deque<DdlStep> steps_;
};

}  // namespace rowcast::sql
