#include "encoding_worker.h"

namespace rowcast {

EncodingWorker::~EncodingWorker() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void EncodingWorker::start(std::size_t batch_bytes) {
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  {
    const std::lock_guard lock(mutex_);
    batch_bytes_ = batch_bytes;
    is_busy_ = true;
  }
  changed_.notify_all();
}

bool EncodingWorker::await() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !is_busy_; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return has_finished_chunk_;
}

void EncodingWorker::run() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_busy_ || is_closing_; });
    if (is_closing_) return;
    lock.unlock();
    try {
      encoder.begin(chunk->changes);
      has_finished_chunk_ = encoder.encode(batch, batch_bytes_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    is_busy_ = false;
    lock.unlock();
    changed_.notify_all();
  }
}

}  // namespace rowcast
