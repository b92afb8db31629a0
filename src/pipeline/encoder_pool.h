#pragma once
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "chunk_encoder.h"
#include "replicator/replicator.h"

namespace rowcast {

// Encodes chunks side by side, and gives the results back in order. One thread calls it, and is itself one of
// the workers.
class EncoderPool {
 public:
  struct Job {
    std::unique_ptr<TrackedChunk> chunk = std::make_unique<TrackedChunk>();
    MessageBatch batch;
    std::exception_ptr failure;
    // If the batch filled up or a change failed before the chunk's end, this is the encoder that stands
    // there. Its worker waits until the job is popped, so the caller may use it.
    ChunkEncoder* unfinished = nullptr;
    bool is_done = false;
  };

  // The factory must outlive it. The threads begin with the first chunk, which a quiet stream never gives it.
  EncoderPool(const FormatFactory& formats, std::size_t workers, std::size_t batch_bytes);
  EncoderPool(const EncoderPool&) = delete;
  EncoderPool& operator=(const EncoderPool&) = delete;
  ~EncoderPool();

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }
  [[nodiscard]] std::size_t batch_bytes() const { return batch_bytes_; }
  // The caller may use it while there are no jobs.
  [[nodiscard]] ChunkEncoder& idle_encoder() const { return *encoders_.front(); }

  // Takes the chunk, and leaves a spare one in its place.
  void push(std::unique_ptr<TrackedChunk>& chunk);
  Job& await_oldest();
  void pop_oldest();

 private:
  void start_workers();
  void work(ChunkEncoder& encoder);
  std::uint64_t encode_next(ChunkEncoder& encoder, std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool has_waiting_job() const { return begun_ < popped_ + jobs_.size(); }

  const FormatFactory& formats_;
  const std::size_t workers_;
  const std::size_t batch_bytes_;
  std::vector<std::unique_ptr<ChunkEncoder>> encoders_;
  std::vector<std::unique_ptr<Job>> spares_;

  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_result_;
  std::condition_variable has_popped_;
  std::deque<std::unique_ptr<Job>> jobs_;
  // These count jobs since the start.
  std::uint64_t begun_ = 0;
  std::uint64_t popped_ = 0;
  std::uint64_t own_encoder_free_at_ = 0;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace rowcast
