#pragma once
#include <string_view>

#include "rowcast/formats/format.h"

namespace rowcast {

// Turns batches into the lines that stdout and files take.
class RecordLines {
 public:
  // `write_bytes` is how many bytes of lines a batch should give.
  explicit RecordLines(std::size_t write_bytes) : write_bytes_(write_bytes), batch_bytes_(write_bytes) {}

  // A record is longer than its message, so a batch of them is cut as much shorter.
  [[nodiscard]] std::size_t batch_bytes() const { return batch_bytes_; }

  // The result holds until the batch changes or the next call. The caller may swap it for another buffer.
  Buffer& of(MessageBatch& batch);

  // Returns the value of the message that a line holds.
  [[nodiscard]] static std::string_view value_in(std::string_view line);

 private:
  void append_all(std::initializer_list<std::string_view> parts);

  std::size_t write_bytes_;
  std::size_t batch_bytes_;
  Buffer records_;
};

}  // namespace rowcast
