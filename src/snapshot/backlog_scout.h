#pragma once
#include <atomic>
#include <future>
#include <map>

#include "rowcast/mysql/source.h"

namespace rowcast {

// Reads the binlog ahead of a stream that is behind, to see which tables its backlog leaves alone. Such a
// table's rows are the same at both ends of the backlog, so they need not wait for the stream.
class BacklogScout {
 public:
  explicit BacklogScout(const Source& source) : source_(source.twin()) {}
  BacklogScout(const BacklogScout&) = delete;
  BacklogScout& operator=(const BacklogScout&) = delete;
  ~BacklogScout() { is_stopped_ = true; }

  // Whether nothing from `stream` to `end` can have changed the table. It does not wait, so it gives false
  // until it has read that far. It leaves a stream alone that has been waited for only briefly.
  [[nodiscard]] bool is_untouched(const TableName& table, const Position& stream, const Position& end,
                                  std::chrono::nanoseconds waited);
  [[nodiscard]] bool is_ahead_of(const Position& stream) const {
    return known_ && !stream.has_reached(known_->end);
  }

 private:
  struct Report {
    Position end;
    // This is where the last group starts that changes a table. Names are in lower case, and the empty one
    // stands for any table.
    std::map<TableName, Coordinates> last_changes;
  };

  [[nodiscard]] Report read(const Position& from, const Position& until) const;
  void receive();
  [[nodiscard]] bool changes_from(const TableName& table, const Coordinates& start) const;

  std::unique_ptr<Source> source_;
  std::optional<Report> known_;
  bool has_failed_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::future<Report> pending_;
};

}  // namespace rowcast
