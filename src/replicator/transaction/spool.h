#pragma once
#include <cstdint>
#include <string>

#include "rowcast/base/buffer.h"
#include "rowcast/binlog/event.h"
#include "rowcast/io/spill_file.h"

namespace rowcast {

struct CapturedTable;

struct SpoolConfig {
  std::string directory;
  std::size_t memory_bytes = 0;
};

// The raw events of one transaction, in memory up to a limit and in a nameless file beyond it.
class Spool {
 public:
  struct Record {
    CapturedTable* table = nullptr;  // Null for the text of a statement.
    std::uint64_t offset = 0;
    std::uint32_t timestamp = 0;
    std::uint32_t size = 0;
    EventType type{};
  };

  // The configuration must outlive it.
  explicit Spool(const SpoolConfig& config) : config_(&config), file_(config.directory) {}

  [[nodiscard]] std::uint64_t size() const { return file_.size() + buffer_.size(); }
  [[nodiscard]] std::uint64_t spilled_bytes() const { return file_.size(); }
  [[nodiscard]] std::size_t memory_bytes() const { return buffer_.capacity(); }

  void append(Record record, Bytes body);
  // Goes back to an earlier size().
  void truncate(std::uint64_t size);
  void clear();
  // Moves what is in memory to the file.
  void spill();
  void shrink_to_fit();

  // Reading ends the writing, until clear(). A body lies in a Buffer, and holds until the next call.
  void start_reading();
  bool next(Record& record, Bytes& body);

 private:
  void fill(std::size_t count);

  const SpoolConfig* config_;
  Buffer buffer_;
  SpillFile file_;
  std::size_t buffer_read_ = 0;
};

}  // namespace rowcast
