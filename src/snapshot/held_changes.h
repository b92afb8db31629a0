#pragma once
#include <memory>
#include <string>
#include <vector>

#include "rowcast/chunk/chunk.h"
#include "rowcast/io/spill_file.h"

namespace rowcast {

// The stream's changes to one table, kept on disk until the table's snapshot has been sent. A place is where
// a change starts among them, from 0 to end().
class HeldChanges {
 public:
  struct Held {
    std::shared_ptr<const ChunkTable> table;
    Coordinates committed_at;
    std::int64_t effective_time_us = 0;
    std::uint64_t seqno = 0;  // It had this one in the stream.
    RowMap row;
  };

  explicit HeldChanges(std::string spill_directory) : file_(std::move(spill_directory)) {}

  void add(const RowRun& run, const Envelope& envelope);
  [[nodiscard]] std::uint64_t end() const { return file_.size(); }
  // Reads the change at that place, and moves the place past it. The result is valid until the next call.
  const Held& read(std::uint64_t& place);

 private:
  void append_image(std::span<const Cell> image);

  SpillFile file_;
  std::vector<std::shared_ptr<const ChunkTable>> tables_;
  std::vector<std::string> binlog_files_;
  Buffer bytes_;
  std::vector<Cell> cells_;
  Held held_;
};

}  // namespace rowcast
