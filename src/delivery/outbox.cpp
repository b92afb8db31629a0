#include "rowcast/delivery/outbox.h"

#include <algorithm>
#include <utility>

namespace rowcast::delivery {
namespace {

// This is room for a full batch and the message that filled it.
constexpr std::size_t kSpareBytes = std::size_t{272} << 10;

}  // namespace

std::size_t lasting_weight(const MessageBatch& batch) {
  return sizeof(PendingBatch) + batch.messages.size() * (sizeof(Message) + sizeof(PendingMessage)) +
         (batch.bytes.size() < kLargeBatchBytes ? batch.bytes.size() + Buffer::kSlack : 0);
}

void Outbox::fill(PendingBatch& pending, MessageBatch& batch) {
  pending.weight = lasting_weight(batch);
  pending.batch.messages = batch.messages;
  pending.batch.routes = batch.routes;
  Buffer& bytes = pending.batch.bytes;
  if (batch.bytes.size() < kLargeBatchBytes) {
    bytes.append(batch.bytes.text());
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    if (!spares_.empty()) {
      bytes = std::move(spares_.back());
      spares_.pop_back();
    }
  }
  (void)bytes.room(kSpareBytes);
  std::swap(bytes, batch.bytes);
  pending.buffer_weight = bytes.capacity();
}

// The caller holds the lock.
void Outbox::recycle(Buffer bytes) {
  if (bytes.capacity() != kSpareBytes || weight_ + spares_.size() * kSpareBytes > capacity_) return;
  bytes.clear();
  spares_.push_back(std::move(bytes));
}

void Outbox::push_messages(MessageBatch& batch) {
  {
    std::unique_lock lock(mutex_);
    released_.wait(lock, [&] {
      return failure_ || weight_ + batch.bytes.size() <= capacity_ ||
             std::max(released_ticket_, set_aside_ticket_) == last_ticket_;
    });
  }
  throw_if_failed();
  std::list<PendingBatch> node(1);
  fill(node.front(), batch);
  push(node);
}

void Outbox::push_checkpoint(std::string checkpoint) {
  throw_if_failed();
  std::list<PendingBatch> node(1);
  node.front().weight = sizeof(PendingBatch) + checkpoint.size();
  node.front().checkpoint = std::move(checkpoint);
  push(node);
}

void Outbox::push(std::list<PendingBatch>& node) {
  node.front().ticket = ++last_ticket_;
  node.front().accepted = Clock::now();
  {
    const std::lock_guard lock(mutex_);
    weight_ += node.front().weight + node.front().buffer_weight;
    batches_.splice(batches_.end(), node);
  }
  wake();
}

void Outbox::await_release(std::uint64_t ticket) {
  std::unique_lock lock(mutex_);
  released_.wait(lock, [&] { return failure_ || released_ticket_ >= ticket; });
  if (released_ticket_ < ticket) std::rethrow_exception(failure_);
}

void Outbox::throw_if_failed() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void Outbox::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  wake();
}

void Outbox::take(std::list<PendingBatch>& into) {
  const std::lock_guard lock(mutex_);
  into.splice(into.end(), batches_);
}

void Outbox::set_aside(PendingBatch& pending) {
  {
    const std::lock_guard lock(mutex_);
    set_aside_ticket_ = std::max(set_aside_ticket_, pending.ticket);
    if (pending.spilled_at) {
      weight_ -= std::exchange(pending.buffer_weight, 0);
      recycle(std::exchange(pending.batch.bytes, Buffer()));
    }
  }
  released_.notify_all();
}

void Outbox::release_front(std::list<PendingBatch>& batches) {
  PendingBatch& pending = batches.front();
  {
    const std::lock_guard lock(mutex_);
    weight_ -= pending.weight + pending.buffer_weight;
    released_ticket_ = std::max(released_ticket_, pending.ticket);
    recycle(std::move(pending.batch.bytes));
  }
  batches.pop_front();
  released_.notify_all();
}

void Outbox::fail(std::exception_ptr failure) {
  {
    const std::lock_guard lock(mutex_);
    failure_ = std::move(failure);
  }
  released_.notify_all();
}

void Outbox::sleep(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  woken_.wait_for(lock, longest, [&] { return is_woken_; });
  is_woken_ = false;
}

void Outbox::wake() {
  {
    const std::lock_guard lock(mutex_);
    is_woken_ = true;
  }
  woken_.notify_one();
}

bool Outbox::closed() {
  const std::lock_guard lock(mutex_);
  return closed_;
}

std::optional<Clock::time_point> Outbox::oldest_untaken() {
  const std::lock_guard lock(mutex_);
  if (batches_.empty()) return std::nullopt;
  return batches_.front().accepted;
}

}  // namespace rowcast::delivery
