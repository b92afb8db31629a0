#include "background_writer.h"

#include <algorithm>
#include <utility>

namespace rowcast {
namespace {

constexpr std::size_t kQueuedBatches = 4;

std::size_t room_per_batch(std::size_t memory_limit) {
  return std::clamp(memory_limit / 8 / kQueuedBatches, std::size_t{512} << 10, std::size_t{2} << 20);
}

}  // namespace

// The rest is for the last message.
std::size_t BackgroundWriter::batch_bytes(std::size_t memory_limit) {
  return room_per_batch(memory_limit) / 8 * 7;
}

BackgroundWriter::BackgroundWriter(std::size_t memory_limit)
    : queued_bytes_(kQueuedBatches * room_per_batch(memory_limit)) {}

BackgroundWriter::~BackgroundWriter() {
  queue_.close();
  thread_.join();
}

// Handing over would only delay a quiet server's few rows, and would hold more copies of a very large one.
void BackgroundWriter::write(const std::shared_ptr<File>& out, Buffer& bytes) {
  constexpr std::size_t kLeastHandedOver = std::size_t{64} << 10;
  const std::size_t size = bytes.size();
  if (size < kLeastHandedOver || size > queued_bytes_ / 2) {
    drain();
    return append(out, bytes.text());
  }
  std::swap(job_.bytes, bytes);
  job_.out = out;
  ++jobs_given_;
  if (!queue_.push(job_, size)) drain();
}

void BackgroundWriter::drain() {
  for (std::uint64_t done = jobs_done_; done < jobs_given_; done = jobs_done_) jobs_done_.wait(done);
  if (jobs_done_ == kFailed) std::rethrow_exception(failure_);
}

void BackgroundWriter::run() {
  try {
    for (Job job;;) {
      const PopResult result = queue_.pop(job, std::chrono::hours(1));
      if (result == PopResult::kClosed) return;
      if (result == PopResult::kTimedOut) continue;
      append(std::exchange(job.out, nullptr), job.bytes.text());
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

// A backlog would otherwise fill all memory with its cache, at the expense of a server beside us, and fresh
// memory is several times slower to write than reused. Readers that follow the file keep its end. It takes a
// thread of its own, so that a slow disk holds up no write.
void BackgroundWriter::append(const std::shared_ptr<File>& out, std::string_view bytes) {
  constexpr std::uint64_t kStepBytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t kCachedSteps = 2;
  out->write(bytes);
  bytes_since_uncaching_ += bytes.size();
  if (bytes_since_uncaching_ < kStepBytes) return;
  if (uncaching_.valid() && uncaching_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  bytes_since_uncaching_ = 0;
  const std::optional<std::uint64_t> size = out->size();
  if (!size) return;
  const std::uint64_t end = (std::max(*size / kStepBytes, kCachedSteps) - kCachedSteps) * kStepBytes;
  uncaching_ = std::async(std::launch::async, [file = out, end]() mutable {
    std::exchange(file, nullptr)->uncache_before(end);  // The future must not keep a rotated file open.
  });
}

}  // namespace rowcast
