#pragma once
#include <memory>

#include "rowcast/chunk/per_table.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// Turns chunks into messages with a Format of its own. Unless that is stateful, the messages depend on the
// chunk alone, so any of several encoders may take any chunk.
class ChunkEncoder {
 public:
  explicit ChunkEncoder(std::unique_ptr<Format> format) : format_(std::move(format)) {}

  // The chunk must stay as it is until encode() has returned true.
  void begin(const Chunk& chunk);
  // Appends messages until the chunk ends, and returns true, or until `out` has `batch_bytes`. After a
  // failure, `out` has the messages before it.
  bool encode(MessageBatch& out, std::size_t batch_bytes);

  // After a failure, the number of the first change that has no message.
  [[nodiscard]] std::uint64_t failed_seqno() const;
  // How many of the last rows the format has kept back, so that no checkpoint may cover them yet.
  [[nodiscard]] std::uint64_t rows_held() const { return format_->rows_held(); }
  [[nodiscard]] bool is_stateful() const { return format_->is_stateful(); }

 private:
  bool encode_rows(const Change& change, const RowRun& run, MessageBatch& out, std::size_t batch_bytes);
  void encode_other(const Change& change, MessageBatch& out);

  std::unique_ptr<Format> format_;
  PerTable<RowEncoder> encoders_;
  std::span<const Change> changes_;  // Those that are left, of which `next_row_` rows of the first are done.
  std::size_t next_row_ = 0;
};

}  // namespace rowcast
