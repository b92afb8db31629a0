#pragma once
#include <memory>
#include <optional>

#include "encoder_pool.h"
#include "rowcast/delivery/producer.h"

namespace rowcast {

// Takes chunks to the producer in order, through the encoders if the producer takes messages. In a backlog,
// workers encode side by side. A small chunk is encoded on the caller's thread, which keeps a quiet stream's
// delay short.
//
// Any call may throw the failure of a change in an earlier chunk. The producer then gets everything before
// that change and nothing after it.
class Dispatcher {
 public:
  // `formats` is unused for a RowProducer. A stateful format gets one thread, whatever the config asks.
  // `sending` shows how long a send has been blocked.
  Dispatcher(Producer& producer, const FormatFactory& formats, const PipelineConfig& config,
             WaitClock* sending = nullptr);

  // The chunk to fill next, and how full it should get.
  [[nodiscard]] TrackedChunk& chunk() { return *filling_; }
  [[nodiscard]] std::size_t full_bytes() const { return full_bytes_; }

  // Passes that chunk on. It blocks while all workers are busy, or the destination is behind.
  void submit();
  // Submits, and returns once every chunk is encoded.
  void settle();
  // Settles, and returns once the producer has been sent everything.
  void drain();

  // After drain(), how many of the last rows the format has kept back.
  [[nodiscard]] std::uint64_t rows_held() const { return pool_ ? pool_->idle_encoder().rows_held() : 0; }
  // Whether delivery has broken off and, if that was at a change from the binlog, where the stream stands.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] const std::optional<ResumePoint>& resume_point() const { return resume_point_; }

 private:
  [[nodiscard]] bool uses_workers() const;
  [[nodiscard]] bool is_for_worker() const;
  [[nodiscard]] std::uint64_t encoded_bytes() const { return sent_bytes_ + unsent_.bytes.size(); }
  void send_rows();
  void encode_here();
  void hand_to_worker();
  void finish_oldest();
  bool encode(ChunkEncoder& encoder, const TrackedChunk& chunk, std::size_t batch_bytes);
  void note_failure(const ChunkEncoder& encoder, const TrackedChunk& chunk);
  void send(MessageBatch& batch);
  void note_sizes(std::size_t chunk_bytes, std::size_t message_bytes);

  RowProducer* row_producer_;
  MessageProducer* message_producer_;
  WaitClock unwatched_;
  WaitClock& sending_;
  std::size_t most_workers_;
  bool has_no_spare_core_;
  bool is_wordy_ = false;  // The last chunk gave much more than its own size in messages.
  std::uint64_t sent_bytes_ = 0;
  std::size_t full_bytes_;
  std::uint64_t chunks_ = 1;
  std::unique_ptr<TrackedChunk> filling_ = std::make_unique<TrackedChunk>();
  MessageBatch unsent_;  // It comes before all that the workers have.
  bool has_untold_snapshot_start_ = false;

  std::optional<EncoderPool> pool_;  // Only a producer of messages has one.

  bool has_failed_ = false;
  std::optional<ResumePoint> resume_point_;
};

}  // namespace rowcast
