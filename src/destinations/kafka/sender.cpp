#include "sender.h"

#include <set>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/io/failpoint.h"

namespace rowcast::kafka {
namespace {

using namespace std::chrono_literals;
using State = Slot::State;

constexpr std::size_t kLargestTransactionBytes = std::size_t{256} << 20;
// What the slowest link is taken to carry, until a transaction has shown better.
constexpr std::size_t kSlowBytesPerSecond = std::size_t{256} << 10;

}  // namespace

Sender::Sender(const KafkaConfig& config, const Settings& settings, Format& format, Outbox& outbox)
    : settings_(settings),
      outbox_(outbox),
      watch_(settings, outbox, [this] { return waiting_since(); }),
      refusals_(settings),
      rejections_(settings.delivery, format, "Kafka"),
      limits_{settings.batch_bytes, settings.transaction_timeout},
      spill_(config.spill_directory),
      transaction_bytes_(std::min<std::size_t>(settings.transaction_timeout / 1s, 60) * kSlowBytesPerSecond) {
  if (config.exactly_once) ledger_.emplace(settings, watch_);
  session_.emplace(settings_, limits_, refusals_, watch_);
  thread_ = std::thread([this] { run(); });
}

Sender::~Sender() {
  outbox_.close();
  thread_.join();
}

void Sender::run() {
  try {
    serve_sessions();
  } catch (...) {
    if (session_) session_->abandon_transaction();
    if (!started_) kept_checkpoint_.set_exception(std::current_exception());
    outbox_.fail(std::current_exception());
  }
}

void Sender::serve_sessions() {
  for (;;) {
    try {
      connect();
      serve();
    } catch (const Interrupted& interruption) {
      session_->settle();
      const bool refused = session_->refused();
      session_.reset();
      rewind();
      if (!refused) {
        log::warn("Sending to Kafka was interrupted: {}. Starting over with what has not arrived.",
                  interruption.what());
        watch_.pause(50ms * ((1 << std::min(failures_in_a_row_++, 7)) - 1));
      }
      session_.emplace(settings_, limits_, refusals_, watch_);
    }
  }
}

void Sender::connect() {
  if (!ledger_) {
    await_cluster(session_->client());
    started_ = true;
    return;
  }
  if (!claimed_) ledger_->claim();
  claimed_ = true;
  // Before, so as not to fence a newer instance; after, so as not to take its checkpoint for ours.
  ledger_->confirm_claim(session_->client());
  session_->init_transactions();
  failpoint("kafka-after-fencing");
  resolve_transaction();
}

// Learns how the last transaction ended, whether an earlier instance's or one whose answer we never got.
void Sender::resolve_transaction() {
  const std::optional<Ledger::Entry> last = ledger_->read_last();
  ledger_->confirm_claim(session_->client());
  if (!started_) {
    started_ = true;
    kept_checkpoint_.set_value(last ? std::optional(last->checkpoint) : std::nullopt);
    return;
  }
  const auto seal =
      std::ranges::find_if(waiting_, [](const Parcel& each) { return each.checkpoint.has_value(); });
  if (last && seal != waiting_.end() && last->stamp == ledger_->stamp(seal->ticket)) {
    log::info("Kafka had committed the interrupted transaction.");
    sent_.splice(sent_.end(), waiting_, waiting_.begin(), std::next(seal));
    release_transaction();
  }
}

void Sender::serve() {
  for (;;) {
    outbox_.take(waiting_);
    if (waiting_.empty()) {
      idle();
    } else if (waiting_.front().checkpoint) {
      commit_front();
    } else {
      send_front();
      session_->client().poll();
    }
    clear_acknowledged();
  }
}

void Sender::idle() {
  session_->wait();
  // With nothing to send, this is the only way to hear of a newer instance.
  if (ledger_ && sent_.empty() && uncommitted_.empty() && Clock::now() - claim_checked_ > 2s) {
    ledger_->try_confirm_claim(session_->client(), 1'000);
    claim_checked_ = Clock::now();
  }
}

void Sender::send_front() {
  Parcel& parcel = waiting_.front();
  parcel.prepare_slots();
  spill_.restore(parcel);
  if (session_->send(parcel)) {
    sent_.splice(sent_.end(), waiting_, waiting_.begin());
    return;
  }
  const std::size_t refused = parcel.next_slot;
  const delivery::Rejection rejection = refusals_.rejection_of(parcel, refused);
  if (!rejections_.tolerates(parcel, rejection)) {
    session_->drain();
    clear_acknowledged();
    throw rejections_.failure(parcel, refused, rejection);
  }
  // Going first, the stub must be acknowledged before the parcel is released.
  if (auto stub = rejections_.give_up(parcel, refused, rejection)) waiting_.push_front(std::move(*stub));
}

void Sender::commit_front() {
  session_->commit(*ledger_, waiting_.front());
  sent_.splice(sent_.begin(), uncommitted_);
  std::size_t bytes = 0;
  for (const Parcel& parcel : sent_) bytes += std::max(parcel.spilled_bytes, parcel.batch.bytes.size());
  resize_transactions(bytes);
  sent_.splice(sent_.end(), waiting_, waiting_.begin());
  release_transaction();
}

// Keeps transactions well inside their timeout, given the size of the one that has just committed.
void Sender::resize_transactions(std::size_t bytes) {
  const Clock::duration took = Clock::now() - session_->transaction_began();
  if (took > limits_.transaction_timeout / 2) {
    transaction_bytes_ = std::max(transaction_bytes() / 2, delivery::kLargeParcelBytes);
  } else if (took < limits_.transaction_timeout / 8) {
    transaction_bytes_ = std::min(std::max(transaction_bytes(), 4 * bytes), kLargestTransactionBytes);
  }
}

void Sender::clear_acknowledged() {
  while (!sent_.empty() && sent_.front().unsettled == 0) {
    if (ledger_) {
      spill_.save(sent_.front());
      outbox_.set_aside(sent_.front());
      uncommitted_.splice(uncommitted_.end(), sent_, sent_.begin());
    } else {
      outbox_.release_front(sent_);
      failures_in_a_row_ = 0;
    }
  }
}

void Sender::release_transaction() {
  while (!sent_.empty()) outbox_.release_front(sent_);
  spill_.clear();
  failures_in_a_row_ = 0;
}

// Marks for sending again all of an open transaction, or else each partition's messages from its first
// failure on. Without idempotence some of those may have arrived, and a repeat is better than the wrong final
// order.
void Sender::rewind() {
  waiting_.splice(waiting_.begin(), sent_);
  waiting_.splice(waiting_.begin(), uncommitted_);
  std::set<std::pair<std::string_view, std::int32_t>> broken;
  for (Parcel& parcel : waiting_) {
    parcel.next_slot = 0;
    for (std::size_t i = 0; i < parcel.slots.size(); ++i) {
      Slot& slot = parcel.slots[i];
      if (slot.state == State::kGivenUp) continue;
      const std::pair<std::string_view, std::int32_t> place(
          parcel.batch.routes[parcel.batch.messages[i].route]->topic, slot.partition);
      if (slot.state == State::kAcknowledged) {
        if (!ledger_ && !broken.contains(place)) continue;
        ++parcel.unsettled;
      } else if (slot.refusal == 0) {
        broken.insert(place);
      }
      slot.state = State::kUnsent;
    }
  }
}

std::optional<Clock::time_point> Sender::waiting_since() {
  for (const Parcel& parcel : sent_) {
    if (parcel.unsettled > 0) return parcel.accepted;
  }
  if (!waiting_.empty()) return waiting_.front().accepted;
  return started_ ? outbox_.oldest_untaken() : created_;
}

}  // namespace rowcast::kafka
