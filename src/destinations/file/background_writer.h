#pragma once
#include <atomic>
#include <cstdint>
#include <exception>
#include <future>
#include <memory>
#include <thread>

#include "rowcast/base/bounded_queue.h"
#include "rowcast/base/buffer.h"
#include "rowcast/io/file.h"

namespace rowcast {

// Writes the batches of a backlog on another thread, so that the next ones are encoded meanwhile. Each batch
// is one write. Once a write has failed, nothing more is written and a later call throws that failure.
class BackgroundWriter {
 public:
  // Larger writes cost less, so a batch is as large as lets the queue fit an eighth of the limit, up to 2 MB.
  static std::size_t batch_bytes(std::size_t memory_limit);

  explicit BackgroundWriter(std::size_t memory_limit);
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;
  ~BackgroundWriter();

  // May swap `bytes` for a spare buffer.
  void write(const std::shared_ptr<File>& out, Buffer& bytes);

  // Returns when the kernel has everything.
  void drain();

 private:
  struct Job {
    std::shared_ptr<File> out;
    Buffer bytes;
  };

  static constexpr std::uint64_t kFailed = UINT64_MAX;

  void run();
  void append(const std::shared_ptr<File>& out, std::string_view bytes);

  const std::size_t queued_bytes_;
  BoundedQueue<Job> queue_{queued_bytes_};
  Job job_;
  std::uint64_t jobs_given_ = 0;
  std::atomic<std::uint64_t> jobs_done_ = 0;
  std::exception_ptr failure_;  // Set before jobs_done_ becomes kFailed.
  // These two belong to whichever thread is writing.
  std::uint64_t bytes_since_uncaching_ = 0;
  std::future<void> uncaching_;
  std::thread thread_{[this] { run(); }};
};

}  // namespace rowcast
