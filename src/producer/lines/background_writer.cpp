#include "background_writer.h"

#include <algorithm>
#include <utility>

namespace rowcast {

std::size_t BackgroundWriter::batch_bytes(std::size_t memory_limit) {
  return std::clamp(memory_limit / 8 / kQueuedBatches, std::size_t{256} << 10, std::size_t{1} << 20);
}

BackgroundWriter::~BackgroundWriter() {
  ask_for_release();
  queue_.close();
  thread_.join();
}

// Handing over would only delay a quiet server's few rows, and would hold more copies of a very large one.
void BackgroundWriter::write(Appender& out, Buffer& bytes) {
  constexpr std::size_t kLeastHandedOver = std::size_t{64} << 10;
  const std::size_t size = bytes.size();
  if (size < kLeastHandedOver || size > queued_bytes_ / 2) {
    drain();
    return out.append(bytes.text());
  }
  undrained_ = &out;
  std::swap(job_.bytes, bytes);
  if (!hand_over(out, Task::kAppend)) drain();
}

bool BackgroundWriter::hand_over(Appender& out, Task task) {
  job_.task = task;
  job_.out = &out;
  ++jobs_given_;
  return queue_.push(job_, job_.bytes.size());
}

void BackgroundWriter::ask_for_release() {
  if (undrained_ == nullptr) return;
  job_.bytes.clear();
  hand_over(*std::exchange(undrained_, nullptr), Task::kRelease);
}

void BackgroundWriter::drain() {
  ask_for_release();
  for (std::uint64_t done = jobs_done_; done < jobs_given_; done = jobs_done_) jobs_done_.wait(done);
  if (jobs_done_ == kFailed) std::rethrow_exception(failure_);
}

void BackgroundWriter::run() {
  try {
    for (Job job;;) {
      const PopResult result = queue_.pop(job, std::chrono::hours(1));
      if (result == PopResult::kClosed) return;
      if (result == PopResult::kTimedOut) continue;
      if (job.task == Task::kRelease) {
        job.out->release();
      } else {
        append(*job.out, job.bytes.text());
      }
      job.bytes.reset(2 * queued_bytes_ / kQueuedBatches);
      ++jobs_done_;
      jobs_done_.notify_one();
    }
  } catch (...) {
    failure_ = std::current_exception();
    // First, so that no batch is accepted once a caller has seen the failure.
    queue_.close();
    jobs_done_ = kFailed;
    jobs_done_.notify_one();
  }
}

void BackgroundWriter::append(Appender& out, std::string_view bytes) {
  const auto began = BypassPolicy::Clock::now();
  if (!out.can_bypass_cache() || !policy_.admits(bytes.size(), began)) return out.append(bytes);
  out.append_past_cache(bytes);
  policy_.note_write(bytes.size(), began, BypassPolicy::Clock::now());
}

}  // namespace rowcast
