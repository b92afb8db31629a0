#include "encoder_pool.h"

namespace rowcast {

EncoderPool::EncoderPool(const FormatFactory& formats, std::size_t workers, std::size_t batch_bytes)
    : formats_(formats), workers_(workers), batch_bytes_(batch_bytes) {
  encoders_.push_back(std::make_unique<ChunkEncoder>(formats_()));
}

EncoderPool::~EncoderPool() {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  has_job_.notify_all();
  has_popped_.notify_all();
}

void EncoderPool::start_workers() {
  while (encoders_.size() < workers_) encoders_.push_back(std::make_unique<ChunkEncoder>(formats_()));
  for (std::size_t i = 1; i < workers_; ++i)
    threads_.emplace_back([this, own = encoders_[i].get()] { work(*own); });
}

void EncoderPool::push(std::unique_ptr<TrackedChunk>& chunk) {
  if (threads_.empty()) start_workers();
  if (spares_.empty()) spares_.push_back(std::make_unique<Job>());
  std::unique_ptr<Job> job = std::move(spares_.back());
  spares_.pop_back();
  std::swap(job->chunk, chunk);
  job->failure = nullptr;
  job->unfinished = nullptr;
  job->is_done = false;
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  has_job_.notify_one();
}

EncoderPool::Job& EncoderPool::await_oldest() {
  std::unique_lock lock(mutex_);
  // Sleeping and waking would cost as much as a small chunk, so the caller works while it waits.
  while (!jobs_.front()->is_done) {
    if (has_waiting_job() && popped_ >= own_encoder_free_at_) {
      own_encoder_free_at_ = encode_next(idle_encoder(), lock);
    } else {
      has_result_.wait(lock);
    }
  }
  return *jobs_.front();
}

void EncoderPool::pop_oldest() {
  {
    const std::lock_guard lock(mutex_);
    spares_.push_back(std::move(jobs_.front()));
    jobs_.pop_front();
    ++popped_;
  }
  has_popped_.notify_all();
  spares_.back()->chunk->changes.reset(0);  // It may share a snapshot's rows, which are large.
}

void EncoderPool::work(ChunkEncoder& encoder) {
  std::unique_lock lock(mutex_);
  for (;;) {
    has_job_.wait(lock, [this] { return is_closing_ || has_waiting_job(); });
    if (is_closing_) return;
    const std::uint64_t free_at = encode_next(encoder, lock);
    has_result_.notify_one();
    has_popped_.wait(lock, [&] { return is_closing_ || popped_ >= free_at; });
  }
}

// Returns how many jobs must have been popped before the encoder may take another.
std::uint64_t EncoderPool::encode_next(ChunkEncoder& encoder, std::unique_lock<std::mutex>& lock) {
  const std::uint64_t number = begun_++;
  Job& job = *jobs_[number - popped_];
  lock.unlock();
  bool has_finished = false;
  try {
    encoder.begin(job.chunk->changes);
    has_finished = encoder.encode(job.batch, batch_bytes_);
  } catch (...) {
    job.failure = std::current_exception();
  }
  lock.lock();
  job.unfinished = has_finished ? nullptr : &encoder;
  job.is_done = true;
  return has_finished ? 0 : number + 1;
}

}  // namespace rowcast
