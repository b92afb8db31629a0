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

// Beyond a few workers, the replicator's thread is the limit.
std::size_t workers_for(std::size_t cores) {
  return cores <= 2 ? cores : std::min<std::size_t>(cores - 1, 4);
}

}  // namespace

Dispatcher::Dispatcher(Producer& producer, const FormatFactory& formats, const PipelineConfig& config)
    : row_producer_(dynamic_cast<RowProducer*>(&producer)),
      message_producer_(dynamic_cast<MessageProducer*>(&producer)),
      formats_(formats),
      most_workers_(config.encoder_threads != 0 ? config.encoder_threads
                                                : workers_for(std::thread::hardware_concurrency())),
      has_no_spare_core_(config.encoder_threads == 0 && std::thread::hardware_concurrency() <= 2),
      worker_batch_bytes_(std::max(std::min(kAllBatchesBytes, config.memory_limit / 16) / most_workers_,
                                   MessageProducer::kUsualBatchBytes)),
      full_bytes_(kSmallChunkBytes) {
  if (message_producer_ == nullptr) return;
  workers_.push_back(std::make_unique<EncodingWorker>(formats_()));
  if (workers_.front()->encoder.is_stateful()) most_workers_ = 1;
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
  if (!uses_workers()) return false;
  return busy_ > 0 || filling_->changes.bytes() >= std::min(full_bytes_, kSmallChunkBytes);
}

void Dispatcher::settle() {
  submit();
  while (busy_ > 0 && !has_failed_) finish_oldest();
}

void Dispatcher::drain() {
  settle();
  send(unsent_);
}

void Dispatcher::send_rows() {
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
  while (busy_ > 0) finish_oldest();
  ChunkEncoder& encoder = workers_.front()->encoder;
  const auto encode = [&] { return encoder.encode(unsent_, message_producer_->batch_bytes()); };
  const std::uint64_t bytes_before = encoded_bytes();
  encoder.begin(filling_->changes);
  while (!encode_or_fail(encode, encoder, *filling_)) send(unsent_);
  note_sizes(filling_->changes.bytes(), encoded_bytes() - bytes_before);
}

void Dispatcher::hand_to_worker() {
  if (busy_ == most_workers_) finish_oldest();
  if (busy_ == workers_.size()) workers_.push_back(std::make_unique<EncodingWorker>(formats_()));
  EncodingWorker& worker = *workers_[busy_++];
  std::swap(worker.chunk, filling_);
  worker.start(worker_batch_bytes_);
  // The batch that a worker has just given up is sent only now, so that the worker need not wait for that.
  send(unsent_);
}

// Leaves the worker's last messages in `unsent_`. What did not fit its batch is encoded on this thread.
void Dispatcher::finish_oldest() {
  send(unsent_);
  EncodingWorker& worker = *workers_.front();
  const auto take_batch = [&] {
    try {
      const bool has_finished = worker.await();
      std::swap(unsent_, worker.batch);
      return has_finished;
    } catch (...) {
      std::swap(unsent_, worker.batch);
      throw;
    }
  };
  const auto encode_rest = [&] { return worker.encoder.encode(unsent_, worker_batch_bytes_); };
  const std::uint64_t bytes_before = encoded_bytes();
  for (bool has_finished = encode_or_fail(take_batch, worker.encoder, *worker.chunk); !has_finished;
       has_finished = encode_or_fail(encode_rest, worker.encoder, *worker.chunk)) {
    send(unsent_);
  }
  note_sizes(worker.chunk->changes.bytes(), encoded_bytes() - bytes_before);
  worker.chunk->changes.reset(0);
  // It becomes the first of the idle ones, since its encoder is the warmest.
  std::rotate(workers_.begin(), workers_.begin() + 1, workers_.begin() + static_cast<std::ptrdiff_t>(busy_));
  --busy_;
}

template <typename Encode>
bool Dispatcher::encode_or_fail(const Encode& encode, const ChunkEncoder& encoder,
                                const TrackedChunk& chunk) {
  try {
    return encode();
  } catch (const Error&) {
    has_failed_ = true;
    resume_point_ = chunk.resume_points.before(encoder.failed_seqno());
    throw;
  }
}

void Dispatcher::send(MessageBatch& batch) {
  has_untold_snapshot_start_ |= std::exchange(batch.starts_snapshot, false);
  if (batch.bytes.empty()) return;
  batch.starts_snapshot = std::exchange(has_untold_snapshot_start_, false);
  sent_bytes_ += batch.bytes.size();
  try {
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
      chunk_bytes * (worker_batch_bytes_ / 4 * 3) / std::max<std::size_t>(message_bytes, 1);
  full_bytes_ =
      std::clamp<std::size_t>(fitting, 1, std::max(kAllChunksBytes / most_workers_, kSmallChunkBytes));
}

}  // namespace rowcast
