#pragma once
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "chunk_encoder.h"
#include "replicator/replicator.h"

namespace rowcast {

// Encodes one chunk at a time on a thread of its own. Between await() and the next start(), its owner may use
// all of its members.
class EncodingWorker {
 public:
  explicit EncodingWorker(std::unique_ptr<Format> format) : encoder(std::move(format)) {}
  EncodingWorker(const EncodingWorker&) = delete;
  EncodingWorker& operator=(const EncodingWorker&) = delete;
  ~EncodingWorker();

  // Encodes `chunk` into `batch`, until that has `batch_bytes`.
  void start(std::size_t batch_bytes);
  // Returns whether the chunk is encoded to its end, or throws what the encoder has thrown.
  bool await();

  ChunkEncoder encoder;
  std::unique_ptr<TrackedChunk> chunk = std::make_unique<TrackedChunk>();
  MessageBatch batch;

 private:
  void run();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_busy_ = false;
  bool is_closing_ = false;
  std::size_t batch_bytes_ = 0;
  bool has_finished_chunk_ = false;
  std::exception_ptr failure_;
  std::thread thread_;  // It begins with the first chunk, which a quiet stream never gives it.
};

}  // namespace rowcast
