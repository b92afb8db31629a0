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
  DdlJournal(Session& session, Book& book, const CopyConfig& config);

  // If so, its wishes are back among `wishes`.
  [[nodiscard]] bool has_done(const std::string& id);
  void run(const std::string& id, std::vector<Step> steps);
  // What goes with the next commit.
  [[nodiscard]] std::vector<Statement> settle();

  std::vector<TableName> wishes;

 private:
  void finish();
  void save();
  std::string fingerprint(const TableName& place);

  Session& session_;
  Book& book_;
  std::string name_;
  std::map<std::string, std::vector<TableName>> done_;  // Each with the wishes as it left them.
  std::set<std::string> passed_;
  std::deque<Step> steps_;
};

}  // namespace rowcast::sql
