#include "dispatcher.h"

#include <algorithm>
#include <thread>

namespace rowcast {
namespace {

// A chunk of this size stays in one core's cache, and a smaller one is not worth waking another thread for.
constexpr std::size_t kSmallChunkBytes = std::size_t{128} << 10;
// The workers share these, so that memory does not grow with the cores.
constexpr std::size_t kAllChunksBytes = std::size_t{1} << 20;
constexpr std::size_t kAllBatchesBytes = std::size_t{3} << 20;
// A worker that finds the next chunk waiting never sleeps, and so keeps a core to itself.
constexpr std::size_t kJobsPerWorker = 3;

// Beyond a few workers, the replicator's thread is the limit.
std::size_t workers_for(std::size_t cores) {
  return cores <= 2 ? cores : std::min<std::size_t>(cores - 1, 4);
}

}  // namespace

Dispatcher::Dispatcher(Producer& producer, const FormatFactory& formats, const PipelineConfig& config,
                       WaitClock* sending)
    : row_producer_(dynamic_cast<RowProducer*>(&producer)),
      message_producer_(dynamic_cast<MessageProducer*>(&producer)),
      sending_(sending != nullptr ? *sending : unwatched_),
      most_workers_(config.encoder_threads != 0 ? config.encoder_threads
                                                : workers_for(std::thread::hardware_concurrency())),
      has_no_spare_core_(config.encoder_threads == 0 && std::thread::hardware_concurrency() <= 2),
      full_bytes_(kSmallChunkBytes) {
  if (message_producer_ == nullptr) return;
  const std::size_t all_batches = std::min(kAllBatchesBytes, config.memory_limit / 16);
  pool_.emplace(formats, most_workers_,
                std::max(all_batches / (kJobsPerWorker * most_workers_), MessageProducer::kUsualBatchBytes));
  if (pool_->idle_encoder().is_stateful()) most_workers_ = 1;
}

void Dispatcher::submit() {
  if (filling_->changes.empty() || has_failed_) return filling_->resume_points.clear();
  if (row_producer_ != nullptr) {
    send_rows();
  } else if (is_for_worker()) {
    hand_to_worker();
  } else {
    encode_here();
  }
  filling_->changes.reset(++chunks_);
  filling_->resume_points.clear();
}

// On two cores, the reader and the writer keep the second one busy, unless the format is a wordy one.
bool Dispatcher::uses_workers() const { return most_workers_ > 1 && (is_wordy_ || !has_no_spare_core_); }

bool Dispatcher::is_for_worker() const {
  // Very large rows are encoded one at a time, so that their copies do not multiply.
  if (!uses_workers() || filling_->changes.bytes() > 2 * kAllChunksBytes) return false;
  return pool_->size() > 0 || filling_->changes.bytes() >= std::min(full_bytes_, kSmallChunkBytes);
}

void Dispatcher::settle() {
  submit();
  while (pool_ && pool_->size() > 0 && !has_failed_) finish_oldest();
}

void Dispatcher::drain() {
  settle();
  send(unsent_);
}

void Dispatcher::send_rows() {
  const WaitClock::Wait wait(sending_);
  for (const Change& change : filling_->changes.changes()) {
    try {
      row_producer_->send(change);
    } catch (const Error&) {
      has_failed_ = true;
      resume_point_ = filling_->resume_points.before(change.seqno());
      change.rethrow_located();
    }
  }
}

void Dispatcher::encode_here() {
  while (pool_->size() > 0) finish_oldest();
  ChunkEncoder& encoder = pool_->idle_encoder();
  const std::uint64_t bytes_before = encoded_bytes();
  encoder.begin(filling_->changes);
  while (!encode(encoder, *filling_, message_producer_->batch_bytes())) send(unsent_);
  note_sizes(filling_->changes.bytes(), encoded_bytes() - bytes_before);
}

void Dispatcher::hand_to_worker() {
  if (pool_->size() >= kJobsPerWorker * most_workers_) finish_oldest();
  pool_->push(filling_);
  // The batch that has just come back is sent only now, so that no worker runs dry meanwhile.
  send(unsent_);
}

// Leaves the job's last messages in `unsent_`. What did not fit its batch is encoded on this thread.
void Dispatcher::finish_oldest() {
  send(unsent_);
  EncoderPool::Job& job = pool_->await_oldest();
  const std::uint64_t bytes_before = encoded_bytes();
  std::swap(unsent_, job.batch);
  if (job.failure) {
    note_failure(*job.unfinished, *job.chunk);
    std::rethrow_exception(job.failure);
  }
  if (job.unfinished != nullptr) {
    do {
      send(unsent_);
    } while (!encode(*job.unfinished, *job.chunk, pool_->batch_bytes()));
  }
  note_sizes(job.chunk->changes.bytes(), encoded_bytes() - bytes_before);
  pool_->pop_oldest();
}

bool Dispatcher::encode(ChunkEncoder& encoder, const TrackedChunk& chunk, std::size_t batch_bytes) {
  try {
    return encoder.encode(unsent_, batch_bytes);
  } catch (...) {
    note_failure(encoder, chunk);
    throw;
  }
}

void Dispatcher::note_failure(const ChunkEncoder& encoder, const TrackedChunk& chunk) {
  has_failed_ = true;
  resume_point_ = chunk.resume_points.before(encoder.failed_seqno());
}

void Dispatcher::send(MessageBatch& batch) {
  has_untold_snapshot_start_ |= std::exchange(batch.starts_snapshot, false);
  if (batch.bytes.empty()) return;
  batch.starts_snapshot = std::exchange(has_untold_snapshot_start_, false);
  sent_bytes_ += batch.bytes.size();
  try {
    const WaitClock::Wait wait(sending_);
    message_producer_->send(batch);
  } catch (...) {
    has_failed_ = true;
    batch.bytes.clear();
    throw;
  }
  batch.starts_snapshot = false;
  batch.bytes.reset(2 * kAllBatchesBytes);
  batch.messages.clear();
  batch.routes.clear();
}

// Formats differ a hundredfold in how much they make of a row. A worker's chunk should give most of one
// batch.
void Dispatcher::note_sizes(std::size_t chunk_bytes, std::size_t message_bytes) {
  constexpr std::size_t kWordyGrowth = 2;
  is_wordy_ = message_bytes > kWordyGrowth * chunk_bytes;
  if (!uses_workers()) {
    full_bytes_ = kSmallChunkBytes;
    return;
  }
  const std::size_t fitting =
      chunk_bytes * (pool_->batch_bytes() / 4 * 3) / std::max<std::size_t>(message_bytes, 1);
  full_bytes_ = std::clamp<std::size_t>(
      fitting, 1, std::max(kAllChunksBytes / (kJobsPerWorker * most_workers_), kSmallChunkBytes));
}

}  // namespace rowcast
