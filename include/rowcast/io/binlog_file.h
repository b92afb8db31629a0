#pragma once
#include <exception>
#include <string>

#include "rowcast/base/read_ahead.h"
#include "rowcast/binlog/event_batch.h"
#include "rowcast/binlog/event_checker.h"
#include "rowcast/io/file.h"

namespace rowcast {

// The events of a binlog file or relay log, which may be a pipe. It never waits, whatever next() is told.
class BinlogFile final : public EventSource {
 public:
  // Throws Error if the file is no binlog.
  explicit BinlogFile(const std::string& path);

  PopResult next(EventBatch& batch, std::chrono::milliseconds wait) override;

 private:
  bool read_event(EventBatch& batch);
  [[noreturn]] void fail_as_cut_short() const;
  bool fill(std::size_t count);

  File file_;
  Coordinates next_;
  EventChecker checker_;
  ReadAhead input_;
  std::exception_ptr failure_;
};

}  // namespace rowcast
