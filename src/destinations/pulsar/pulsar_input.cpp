#include "pulsar_input.h"

#include <fmt/format.h>

#include <future>
#include <map>
#include <utility>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"

namespace rowcast {
namespace {

using MessageId = PulsarClient::MessageId;

// A position is a message's id, and its time or else 0.
constexpr std::size_t kPublishTime = 3;
// This bit of the time says that the message was left unacknowledged, so the broker should still have it.
// Positions of format 1 lack it.
constexpr std::int64_t kKeptByBroker = std::int64_t{1} << 62;
MessageId id_in(const InputPosition& position) { return {position[0], position[1], position[2]}; }

// Whether no entry can lie between them.
bool is_next(const MessageId& earlier, const MessageId& later) {
  return later[0] == earlier[0] && (later[1] == earlier[1] || later[1] == earlier[1] + 1);
}

// When a subscription passes between instances, the broker may send later messages before it rewinds. The
// earlier ones would then count as done, so a reader fetches whatever lies in a gap first.
class PulsarInput final : public Input {
 public:
  PulsarInput(const BrokerUrl& url, const InputConfig& config, PulsarSettings settings)
      : config_(config), topic_(url.topics) {
    settings.url = url.scheme + "://" + url.server;
    client_ = connect_to_pulsar(settings);
    receiver_ = client_->receive(topic_, config.group);
  }

  PopResult next(InputMessage& message, std::chrono::milliseconds wait) override {
    if (!gap_) {
      if (!receiver_->next(received_, wait))
        return !config_.follows && receiver_->is_at_end() ? PopResult::kClosed : PopResult::kTimedOut;
      if (!config_.group.empty()) open_any_gap();
      if (is_kept_message()) return next(message, wait);
    }
    if (gap_) {
      PulsarClient::Received missed;
      const bool has_more = gap_->next(missed, wait);
      if (has_more && expected_) check_for_loss(missed.id);
      if (has_more && missed.id < received_.id) return describe(missed, message);
      if (!has_more && !gap_->is_at_end()) return PopResult::kTimedOut;
      gap_.reset();
    }
    return describe(received_, message);
  }

  void acknowledge(const std::string& stream, const InputPosition& position) override {
    receiver_->acknowledge_before(stream, id_in(position));
  }

  bool has_several_streams() override {
    try {
      return client_->partitions_of(topic_).size() > 1;
    } catch (const PulsarFailure&) {
      return false;
    }
  }

  void send_dead_letter(const std::string& topic, const InputMessage& message,
                        std::string_view reason) override {
    if (!dead_letters_) dead_letters_ = client_->send_to(topic, "");
    const std::string origin = fmt::format("{} {}", message.stream, message.place);
    std::promise<std::string> outcome;
    dead_letters_->send(
        {.key = message.key,
         .value = message.value,
         .properties = {{"rowcast.reason", reason}, {"rowcast.origin", origin}}},
        [&](const PulsarClient::Answer& answer) { outcome.set_value(std::string(answer.cause)); });
    if (const std::string failure = outcome.get_future().get(); !failure.empty()) {
      throw Error("Cannot write to the dead-letter topic {}: {}.", topic, failure);
    }
  }

 private:
  // The last message that was applied comes again, since it was not acknowledged.
  [[nodiscard]] bool is_kept_message() const {
    const auto done = done_.find(received_.partition);
    return done != done_.end() && received_.id == id_in(done->second) &&
           received_.published_ms == (done->second[kPublishTime] & ~kKeptByBroker);
  }

  void open_any_gap() {
    const MessageId& id = received_.id;
    const auto previous = last_received_.find(received_.partition);
    if (previous != last_received_.end() && is_next(std::exchange(previous->second, id), id)) return;
    const std::string partition(received_.partition);
    is_first_gap_ = previous == last_received_.end();
    last_received_[partition] = id;
    std::optional<MessageId> done;
    if (const auto position = config_.last_done(partition)) done = id_in(done_[partition] = *position);
    // A position inside a batch does not say how much of that batch is left.
    if (done && (id <= *done || ((*done)[2] < 0 && is_next(*done, id)))) return;
    gap_ = client_->reread(topic_, partition, done);
    expected_ = done && (done_[partition][kPublishTime] & kKeptByBroker) != 0 ? done : std::nullopt;
  }

  // The broker deletes whole ledgers from the oldest on, and ids do not show how long those were. Only the
  // presence of the last applied message proves that nothing after it is gone.
  void check_for_loss(const MessageId& earliest) {
    const MessageId done = std::exchange(expected_, std::nullopt).value();
    if (earliest <= done || is_next(done, earliest)) return;
    const std::string loss = fmt::format(
        "{} no longer has the last message that was applied, so the messages after it may be gone too: the "
        "target was restored, they have expired, or the topic was made anew.",
        received_.partition);
    // A running instance gets each message at once, so what expires in a quiet topic has been applied.
    if (is_first_gap_ && !config_.skips_gaps)
      throw Error(
          "{} To go on from the earliest message, start with --skip, and then run rowcast verify --repair.",
          loss);
    log::warn("{} Run rowcast verify to be sure.", loss);
  }

  // Ids rise in a whole cluster, even in a topic that is made anew. In a new cluster they start again, and
  // its messages would count as done.
  InputPosition position_of(const PulsarClient::Received& received) const {
    constexpr std::int64_t kClockSkewMs = 10'000;
    const MessageId& id = received.id;
    const auto found = done_.find(received_.partition);
    if (found == done_.end() || id > id_in(found->second))
      return {id[0], id[1], id[2], received.published_ms | (config_.group.empty() ? 0 : kKeptByBroker)};
    const std::int64_t time = found->second[kPublishTime] & ~kKeptByBroker;
    if (time > 0 && (id == id_in(found->second) ? received.published_ms != time
                                                : received.published_ms > time + kClockSkewMs)) {
      throw Error(
          "{} was made anew, with ids that were applied before. To go on from its earliest message, use "
          "another client_id, and mend the copy with rowcast verify --repair.",
          received_.partition);
    }
    return {id[0], id[1], id[2]};
  }

  PopResult describe(const PulsarClient::Received& received, InputMessage& message) {
    const MessageId& id = received.id;
    place_ = fmt::format("message {}:{}:{}", id[0], id[1], id[2]);
    message = {.stream = received_.partition,
               .position = position_of(received),
               .place = place_,
               .topic = received.topic,
               .key = received.key,
               .value = received.value,
               .action = received.action,
               .schema = received.avro_schema};
    return PopResult::kItem;
  }

  InputConfig config_;
  std::string topic_;
  std::unique_ptr<PulsarClient> client_;
  std::unique_ptr<PulsarClient::Receiver> receiver_;
  std::unique_ptr<PulsarClient::Receiver> gap_;  // Reads up to `received_`.
  std::optional<MessageId> expected_;            // The gap's reader should begin with this message.
  bool is_first_gap_ = false;
  std::unique_ptr<PulsarClient::Sender> dead_letters_;
  std::map<std::string, MessageId, std::less<>> last_received_;
  std::map<std::string, InputPosition, std::less<>> done_;  // It holds the answers of last_done().
  PulsarClient::Received received_;
  std::string place_;
};

}  // namespace

std::unique_ptr<Input> open_pulsar_input(const BrokerUrl& url, const InputConfig& config,
                                         PulsarSettings settings) {
  return std::make_unique<PulsarInput>(url, config, std::move(settings));
}

}  // namespace rowcast
