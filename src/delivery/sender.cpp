#include "rowcast/delivery/sender.h"

#include "rowcast/base/log.h"

namespace rowcast::delivery {
namespace {

std::size_t window_of(const DeliveryConfig& config) {
  return std::min(config.memory_bytes / 4, std::size_t{8} << 20);
}

// A transport's own record of a message is counted too, so that many small ones fill the window.
std::size_t weight_under_way(const Message& message) {
  constexpr std::size_t kRecordBytes = 1024;
  return kRecordBytes + message.value_end - message.key_start;
}

std::size_t index_of(const Slot& slot) { return static_cast<std::size_t>(&slot - slot.parcel->slots.data()); }

}  // namespace

std::size_t Sender::outbox_bytes(const DeliveryConfig& config) {
  return config.memory_bytes - window_of(config);
}

Sender::Sender(const DeliveryConfig& config, const Destination& destination, const Format& format,
               Outbox& outbox)
    : transport_(destination.transport),
      outbox_(outbox),
      window_bytes_(window_of(config)),
      monitor_(
          config, outbox,
          {destination.broker, destination.address, [this] { return waiting_since(); },
           [this] { return last_interruption_.empty() ? transport_.explain_stall() : last_interruption_; }}),
      rejections_(config, format, destination.broker),
      next_(parcels_.end()),
      thread_([this] { run(); }) {}

Sender::~Sender() {
  outbox_.close();
  thread_.join();
}

void Sender::run() {
  try {
    for (;;) {
      try {
        transport_.connect([this] { monitor_.check(); });
        serve();
      } catch (const Unavailable& interruption) {
        transport_.disconnect();
        if (std::exchange(last_interruption_, interruption.what()) != interruption.what())
          log::trouble("{} Trying again.", interruption.what());
      }
      rewind();
      monitor_.pause(pauses_.next());
    }
  } catch (...) {
    transport_.disconnect();
    outbox_.fail(std::current_exception());
  }
}

void Sender::serve() {
  for (;;) {
    if (next_ == parcels_.end()) {
      std::list<Parcel> taken;
      outbox_.take(taken);
      if (!taken.empty()) next_ = taken.begin();
      parcels_.splice(parcels_.end(), taken);
    }
    if (next_ == parcels_.end() || bytes_under_way_ > window_bytes_) {
      wait();
    } else {
      send_next(*next_);
    }
    // What is under way may yet be stored, and then need not be sent again.
    if (interruption_ || failure_) drain();
    if (failure_) throw Error(*failure_);
    if (interruption_) throw Unavailable("{}", *interruption_);
  }
}

void Sender::send_next(Parcel& parcel) {
  parcel.prepare_slots();
  const std::size_t index = parcel.next_slot++;
  if (parcel.next_slot >= parcel.slots.size()) ++next_;
  if (index >= parcel.slots.size() || parcel.slots[index].state != Slot::State::kUnsent)
    return release_settled();
  Slot& slot = parcel.slots[index];
  const Message& message = parcel.batch.messages[index];
  const bool is_awaited = transport_.must_be_awaited(parcel.batch, message);
  slot.state = Slot::State::kSent;
  bytes_under_way_ += weight_under_way(message);
  const auto report = [this, &slot](Outcome outcome) {
    {
      const std::lock_guard lock(reports_mutex_);
      reports_.push_back({&slot, std::move(outcome)});
    }
    outbox_.wake();
  };
  try {
    transport_.send(parcel.batch, message, report);
  } catch (const Unavailable& interruption) {
    report(Retry{interruption.what()});
  }
  take_reports();
  if (is_awaited) drain();
}

void Sender::wait() {
  outbox_.sleep(std::chrono::milliseconds(100));
  take_reports();
  monitor_.check();
}

void Sender::drain() {
  while (bytes_under_way_ > 0) wait();
}

void Sender::take_reports() {
  std::vector<Reported> reports;
  {
    const std::lock_guard lock(reports_mutex_);
    reports.swap(reports_);
  }
  for (const Reported& report : reports) settle(*report.slot, report.outcome);
  release_settled();
}

void Sender::settle(Slot& slot, const Outcome& outcome) {
  Parcel& parcel = *slot.parcel;
  bytes_under_way_ -= weight_under_way(parcel.batch.messages[index_of(slot)]);
  if (const auto* retry = std::get_if<Retry>(&outcome)) {
    if (!interruption_) interruption_ = retry->cause;
  } else if (const auto* rejection = std::get_if<Rejection>(&outcome)) {
    if (!rejections_.tolerates(parcel, *rejection)) {
      if (!failure_) failure_ = rejections_.failure(parcel, index_of(slot), *rejection);
    } else if (auto stub = rejections_.give_up(parcel, index_of(slot), *rejection)) {
      // The stub is sent next, and the parcel stays unsettled until the stub is.
      ++parcel.unsettled;
      stub->stands_in_for = &parcel;
      next_ = parcels_.insert(next_, std::move(*stub));
    }
  } else {
    slot.state = Slot::State::kAcknowledged;
    --parcel.unsettled;
  }
  if (parcel.stands_in_for != nullptr && parcel.unsettled == 0)
    --std::exchange(parcel.stands_in_for, nullptr)->unsettled;
}

void Sender::release_settled() {
  while (parcels_.begin() != next_ && parcels_.front().unsettled == 0) {
    outbox_.release_front(parcels_);
    pauses_ = {};
    last_interruption_.clear();
  }
}

void Sender::rewind() {
  take_reports();
  bytes_under_way_ = 0;
  interruption_.reset();
  bool is_after_gap = false;
  for (Parcel& parcel : parcels_) {
    parcel.next_slot = 0;
    for (Slot& slot : parcel.slots) {
      const bool is_stored = slot.state == Slot::State::kAcknowledged;
      // A dead letter has no order to keep.
      if (slot.state == Slot::State::kGivenUp || (is_stored && (!is_after_gap || parcel.dead_letter)))
        continue;
      if (is_stored) ++parcel.unsettled;
      is_after_gap |= !parcel.dead_letter;
      slot.state = Slot::State::kUnsent;
    }
  }
  next_ = parcels_.begin();
}

std::optional<Clock::time_point> Sender::waiting_since() {
  return parcels_.empty() ? outbox_.oldest_untaken() : parcels_.front().accepted;
}

}  // namespace rowcast::delivery
