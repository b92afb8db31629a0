#pragma once
#include <map>
#include <string>
#include <vector>

#include "replicator/tracking/logged_statement.h"
#include "rowcast/row/row_cursor.h"

namespace rowcast {

// An account, for the operator, of the changes that a move of the position leaves undelivered.
class SkipReport {
 public:
  explicit SkipReport(const Schema& schema) : schema_(schema) {}

  void take(const GroupTracker& tracker, const Step& step, const Event& event);
  void note(std::string line);

  // Lines, each with its newline.
  [[nodiscard]] std::string text() const;

 private:
  struct Counts {
    std::uint64_t rows[3] = {};  // By RowKind.
    std::uint64_t unreadable_events = 0;
  };

  void count_rows(const GroupTracker& tracker, const Event& event);
  void note_statement(const GroupTracker& tracker);

  const Schema& schema_;
  std::uint64_t groups_ = 0;
  std::map<std::uint64_t, std::string> maps_;  // The open group's TABLE_MAPs by table id.
  std::map<TableName, Counts> tables_;
  std::vector<std::string> notes_;
  std::uint64_t notes_left_out_ = 0;
  Buffer inflated_;
  RowSlot slot_;
};

}  // namespace rowcast
