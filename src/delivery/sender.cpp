#include "rowcast/delivery/sender.h"

#include <algorithm>
#include <set>
#include <utility>

#include "rowcast/base/log.h"

namespace rowcast::delivery {

using State = PendingMessage::State;

std::size_t Sender::in_flight_bytes(const DeliveryConfig& config) {
  return std::min(config.memory_bytes / 4, std::size_t{8} << 20);
}

std::size_t Sender::outbox_bytes(const DeliveryConfig& config) {
  return config.memory_bytes - in_flight_bytes(config);
}

Sender::Sender(const DeliveryConfig& config, Transport& transport, const Format& format, Outbox& outbox)
    : transport_(transport),
      transactions_(transport.transactions()),
      traits_(transport.traits()),
      outbox_(outbox),
      window_bytes_(in_flight_bytes(config)),
      stalls_(config, outbox,
              {traits_.broker, traits_.address, [this] { return waiting_since(); },
               [this] { return explain_stall(); }}),
      rejections_(config, format, traits_.broker),
      outcomes_(outbox),
      uncommitted_(outbox, config.spill_directory),
      next_(batches_.end()),
      thread_([this] { run(); }) {}

Sender::~Sender() {
  outbox_.close();
  thread_.join();
}

void Sender::run() {
  RetryLoop::Pause next_pause{};
  try {
    retries_.run<Unavailable>(
        [this] {
          connect();
          serve();
        },
        [&](const std::exception& interruption, RetryLoop::Pause pause) {
          recover_from(interruption);
          next_pause = std::max(pause, std::exchange(retry_, std::nullopt).value_or(Retry()).least_pause);
          if (dynamic_cast<const Reconnect*>(&interruption) == nullptr) return;
          next_pause = {};
          retries_.reset();
        },
        [&](RetryLoop::Pause /*usual*/) { stalls_.pause(next_pause); });
  } catch (...) {
    if (transactions_ != nullptr) transactions_->abandon();
    transport_.disconnect();
    if (connecting_since_) connected_.set_exception(std::current_exception());
    outbox_.fail(std::current_exception());
  }
}

void Sender::connect() {
  transport_.connect(outcomes_, stalls_);
  if (std::exchange(connecting_since_, std::nullopt)) connected_.set_value();
  const auto checkpoint = std::find_if(batches_.begin(), batches_.end(), [](const PendingBatch& batch) {
    return batch.checkpoint.has_value();
  });
  if (checkpoint != batches_.end() && transactions_->has_committed(checkpoint->ticket)) {
    log::info("{} had committed the interrupted transaction.", traits_.broker);
    release_transaction(checkpoint);
  }
}

void Sender::serve() {
  for (;;) {
    if (next_ == batches_.end()) take_batches();
    if (next_ == batches_.end() || in_flight_bytes_ > window_bytes_) {
      wait();
    } else if (next_->checkpoint) {
      commit();
    } else {
      send_from(*next_);
    }
    // What is in flight may yet be stored, and then need not be sent again.
    if (is_halted()) drain();
    if (retry_) throw Unavailable("{}", retry_->cause);
    if (fatal_ != nullptr) throw Error("{}", rejected_.at(fatal_));
  }
}

void Sender::recover_from(const std::exception& interruption) {
  transport_.disconnect();
  if (dynamic_cast<const Reconnect*>(&interruption) == nullptr &&
      std::exchange(last_interruption_, interruption.what()) != interruption.what())
    log::trouble("{} Trying again.", interruption.what());
  take_outcomes();
  rewind();
}

void Sender::take_batches() {
  Batches taken;
  outbox_.take(taken);
  if (taken.empty()) return;
  for (PendingBatch& batch : taken) batch.track_messages();
  next_ = taken.begin();
  batches_.splice(batches_.end(), taken);
}

std::size_t Sender::weight_of(const PendingMessage& message) const {
  const Message& place = message.message();
  return traits_.bytes_per_message + place.value_end - place.key_start;
}

// Sends until the batch ends, the window is full, or an outcome needs attention.
void Sender::send_from(PendingBatch& batch) {
  uncommitted_.restore_bytes(batch);
  bool is_awaited = false;
  for (; batch.next_message < batch.messages.size(); ++batch.next_message) {
    PendingMessage& message = batch.messages[batch.next_message];
    if (message.state == State::kRejected) fatal_ = &message;
    if (is_awaited || fatal_ != nullptr || in_flight_bytes_ > window_bytes_ || outcomes_.has_failure()) break;
    if (message.state != State::kUnsent) continue;
    is_awaited = transport_.must_be_awaited(message);
    message.state = State::kSent;
    in_flight_bytes_ += weight_of(message);
    transport_.send(message);
  }
  if (batch.next_message == batch.messages.size()) ++next_;
  transport_.flush();
  transport_.poll();
  take_outcomes();
  stalls_.check();
  if (is_awaited) drain();
}

void Sender::commit() {
  const Batches::iterator checkpoint = next_;
  drain();
  // A dead letter may have come up, which belongs to this transaction.
  if (is_halted() || next_ != checkpoint) return;
  transactions_->commit(checkpoint->checkpoint.value(), checkpoint->ticket);
  release_transaction(checkpoint);
}

void Sender::release_transaction(Batches::iterator checkpoint) {
  next_ = std::next(checkpoint);
  uncommitted_.release();
  while (batches_.begin() != next_) outbox_.release_front(batches_);
  retries_.reset();
  last_interruption_.clear();
}

void Sender::wait() {
  stalls_.await_event();
  transport_.poll();
  take_outcomes();
  stalls_.check();
}

void Sender::drain() {
  if (in_flight_bytes_ > 0) transport_.expedite();
  while (in_flight_bytes_ > 0) wait();
}

void Sender::take_outcomes() {
  outcomes_.take(reported_);
  for (PendingMessage* message : reported_.stored) {
    in_flight_bytes_ -= weight_of(*message);
    message->state = State::kStored;
    --message->owner->unsettled;
  }
  for (const auto& [message, outcome] : reported_.failed) {
    in_flight_bytes_ -= weight_of(*message);
    if (const auto* retry = std::get_if<Retry>(&outcome)) {
      if (!retry_) retry_ = *retry;
      retry_->least_pause = std::max(retry_->least_pause, retry->least_pause);
    } else {
      reject(*message, std::get<Rejection>(outcome));
    }
  }
  release_settled();
}

void Sender::reject(PendingMessage& message, const Rejection& rejection) {
  if (!rejections_.tolerates(message, rejection)) {
    message.state = State::kRejected;
    rejected_.try_emplace(&message, rejections_.explain_stop(message, rejection));
    if (fatal_ == nullptr) fatal_ = &message;
    return;
  }
  message.state = State::kGivenUp;
  --message.owner->unsettled;
  std::optional<PendingBatch> dead_letter = rejections_.give_up(message, rejection);
  if (!dead_letter) return;
  // Batches are released in order, so the dead letter goes before the batch that waits for it.
  const auto owner = std::find_if(batches_.begin(), batches_.end(),
                                  [&](const PendingBatch& batch) { return &batch == message.owner; });
  batches_.insert(owner, std::move(*dead_letter))->track_messages();
  next_ = batches_.begin();
}

void Sender::release_settled() {
  while (batches_.begin() != next_ && batches_.front().unsettled == 0) {
    if (transactions_ != nullptr) {
      uncommitted_.take_front(batches_);
      continue;
    }
    outbox_.release_front(batches_);
    retries_.reset();
    last_interruption_.clear();
  }
}

void Sender::rewind() {
  uncommitted_.give_back(batches_);
  in_flight_bytes_ = 0;
  fatal_ = nullptr;
  bool resends_all = transactions_ != nullptr;
  std::set<std::pair<std::string_view, std::int32_t>> gaps;
  for (PendingBatch& batch : batches_) {
    batch.next_message = 0;
    for (PendingMessage& message : batch.messages) {
      if (message.state == State::kGivenUp || message.state == State::kRejected) continue;
      const std::pair<std::string_view, std::int32_t> partition(message.route().topic, message.partition);
      // A dead letter has no order to keep.
      if (message.state == State::kStored) {
        const bool is_after_gap = !batch.is_dead_letter && (resends_all || gaps.contains(partition));
        if (transactions_ == nullptr && !is_after_gap) continue;
        ++batch.unsettled;
      } else if (!batch.is_dead_letter) {
        resends_all |= message.partition == PendingMessage::kNoPartition;
        gaps.insert(partition);
      }
      message.state = State::kUnsent;
    }
  }
  next_ = batches_.begin();
}

std::optional<Clock::time_point> Sender::waiting_since() {
  if (connecting_since_) return connecting_since_;
  return batches_.empty() ? outbox_.oldest_untaken() : batches_.front().accepted;
}

std::string Sender::explain_stall() {
  return (last_interruption_.empty() ? "" : last_interruption_ + " ") + transport_.explain_stall();
}

}  // namespace rowcast::delivery
