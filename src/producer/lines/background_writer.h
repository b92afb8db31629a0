#pragma once
#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>

#include "appender.h"
#include "bypass_policy.h"
#include "rowcast/base/bounded_queue.h"
#include "rowcast/base/buffer.h"

namespace rowcast {

// Writes the batches of a backlog on another thread, so that the next ones are encoded meanwhile. Once a
// write has failed, nothing more is written and a later call throws that failure.
class BackgroundWriter {
 public:
  // Up to most of a huge page, so that the queue fits an eighth of the limit. Larger writes cost less.
  static std::size_t batch_bytes(std::size_t memory_limit);

  explicit BackgroundWriter(std::size_t memory_limit);
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;
  ~BackgroundWriter();

  // May swap `bytes` for a spare buffer. `out` must last, and be the same, until drain() has returned.
  void write(Appender& out, Buffer& bytes);

  // Returns when the kernel has everything.
  void drain();

 private:
  enum class Task : std::uint8_t { kAppend, kRelease };

  struct Job {
    Appender* out = nullptr;
    Buffer bytes;
    Task task = Task::kAppend;
  };

  static constexpr std::uint64_t kFailed = UINT64_MAX;

  bool hand_over(Appender& out, Task task);
  void ask_for_release();
  void prepare_for_disk(Buffer& spare) const;
  void run();
  void append(Appender& out, Buffer& bytes);

  const std::size_t batch_bytes_;
  const std::size_t queued_bytes_;
  BoundedQueue<Job> queue_{queued_bytes_};
  Job job_;
  Appender* undrained_ = nullptr;
  // What is known of undrained_, which only the other thread may look at meanwhile.
  std::uint64_t queued_end_ = 0;
  bool may_bypass_ = false;
  BypassPolicy policy_;
  std::uint64_t bytes_since_release_ = 0;
  std::uint64_t jobs_given_ = 0;
  std::atomic<std::uint64_t> jobs_done_ = 0;
  std::exception_ptr failure_;  // Set before jobs_done_ becomes kFailed.
  std::thread thread_{[this] { run(); }};
};

}  // namespace rowcast
