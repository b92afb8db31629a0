#include "rowcast/delivery/outbox.h"

#include <algorithm>
#include <utility>

namespace rowcast::delivery {
namespace {

// A full batch, and the message that filled it.
constexpr std::size_t kSpareBytes = std::size_t{272} << 10;

}  // namespace

std::size_t lasting_weight(const MessageBatch& batch) {
  return sizeof(Parcel) + batch.messages.size() * (sizeof(Message) + sizeof(Slot)) +
         (batch.bytes.size() < kLargeParcelBytes ? batch.bytes.size() + Buffer::kSlack : 0);
}

void Outbox::fill(Parcel& parcel, MessageBatch& batch) {
  parcel.weight = lasting_weight(batch);
  parcel.batch.messages = batch.messages;
  parcel.batch.routes = batch.routes;
  Buffer& bytes = parcel.batch.bytes;
  if (batch.bytes.size() < kLargeParcelBytes) {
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
  parcel.buffer_weight = bytes.capacity();
}

// With the lock held.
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
  std::list<Parcel> node(1);
  fill(node.front(), batch);
  push(node);
}

void Outbox::push_checkpoint(std::string checkpoint) {
  throw_if_failed();
  std::list<Parcel> node(1);
  node.front().weight = sizeof(Parcel) + checkpoint.size();
  node.front().checkpoint = std::move(checkpoint);
  push(node);
}

void Outbox::push(std::list<Parcel>& parcel) {
  parcel.front().ticket = ++last_ticket_;
  parcel.front().accepted = Clock::now();
  {
    const std::lock_guard lock(mutex_);
    weight_ += parcel.front().weight + parcel.front().buffer_weight;
    parcels_.splice(parcels_.end(), parcel);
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

void Outbox::take(std::list<Parcel>& into) {
  const std::lock_guard lock(mutex_);
  into.splice(into.end(), parcels_);
}

void Outbox::set_aside(Parcel& parcel) {
  {
    const std::lock_guard lock(mutex_);
    set_aside_ticket_ = std::max(set_aside_ticket_, parcel.ticket);
    if (parcel.spilled_at) {
      weight_ -= std::exchange(parcel.buffer_weight, 0);
      recycle(std::exchange(parcel.batch.bytes, Buffer()));
    }
  }
  released_.notify_all();
}

void Outbox::release_front(std::list<Parcel>& parcels) {
  Parcel& parcel = parcels.front();
  {
    const std::lock_guard lock(mutex_);
    weight_ -= parcel.weight + parcel.buffer_weight;
    released_ticket_ = std::max(released_ticket_, parcel.ticket);
    recycle(std::move(parcel.batch.bytes));
  }
  parcels.pop_front();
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
  if (parcels_.empty()) return std::nullopt;
  return parcels_.front().accepted;
}

}  // namespace rowcast::delivery
