#include "background_writer.h"

#include <algorithm>
#include <utility>

namespace rowcast {
namespace {

constexpr std::size_t kQueuedBatches = 4;

std::size_t room_per_batch(std::size_t memory_limit) {
  return std::clamp(memory_limit / 8 / kQueuedBatches, std::size_t{512} << 10, Buffer::kHugePageBytes);
}

}  // namespace

// The rest is for the last message, and for the batch's place in a block.
std::size_t BackgroundWriter::batch_bytes(std::size_t memory_limit) {
  return room_per_batch(memory_limit) / 8 * 7;
}

BackgroundWriter::BackgroundWriter(std::size_t memory_limit)
    : batch_bytes_(batch_bytes(memory_limit)), queued_bytes_(kQueuedBatches * room_per_batch(memory_limit)) {}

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
  if (std::exchange(undrained_, &out) == nullptr) {
    queued_end_ = out.end();
    may_bypass_ = out.can_bypass_cache();
  }
  queued_end_ += size;
  std::swap(job_.bytes, bytes);
  if (!hand_over(out, Task::kAppend)) drain();
  if (may_bypass_ && size >= batch_bytes_ / 2) prepare_for_disk(bytes);
}

// The next batch is then encoded where the disk can take it from, without a copy.
void BackgroundWriter::prepare_for_disk(Buffer& spare) const {
  if (queued_bytes_ == kQueuedBatches * Buffer::kHugePageBytes) spare.restart_in_huge_page();
  Appender::place(spare, queued_end_);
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
        bytes_since_release_ = 0;
      } else {
        append(*job.out, job.bytes);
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

void BackgroundWriter::append(Appender& out, Buffer& bytes) {
  // A bypass begins with a sync, which less between two drains would not repay.
  constexpr std::size_t kLeastBypassed = Buffer::kHugePageBytes / 4 * 3;
  bytes_since_release_ += bytes.size();
  const auto began = BypassPolicy::Clock::now();
  if (!out.can_bypass_cache() || !policy_.admits(bytes.size(), began) ||
      bytes_since_release_ < kLeastBypassed)
    return out.append(bytes.text());
  out.append_past_cache(bytes);
  policy_.note_write(bytes.size(), began, BypassPolicy::Clock::now());
}

}  // namespace rowcast
