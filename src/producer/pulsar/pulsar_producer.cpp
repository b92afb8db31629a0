#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/producer/message_producer.h"
#include "rowcast/producer/pulsar.h"

namespace rowcast {
namespace {

// The messages between two seals.
class PulsarSpan {
 public:
  void add() {
    const std::lock_guard lock(mutex_);
    ++pending_;
  }
  void settle(const Route& route, std::size_t bytes, std::string_view failure) {
    const std::lock_guard lock(mutex_);
    if (!failure.empty() && failure_.empty()) {
      failure_ = fmt::format(
          "Pulsar refused a message of {} bytes for {} on the topic {}: {}. If it is too big, raise the "
          "broker's maxMessageSize, or leave the large column out with exclude_columns.",
          bytes, route.source.quoted(), route.topic, failure);
    }
    if (--pending_ == 0 || !failure.empty()) settled_.notify_all();
  }
  void throw_if_failed(bool waits) {
    std::unique_lock lock(mutex_);
    if (waits) settled_.wait(lock, [&] { return pending_ == 0 || !failure_.empty(); });
    if (!failure_.empty()) throw Error("{}", failure_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable settled_;
  std::size_t pending_ = 0;
  std::string failure_;
};

std::string_view action_of(const Route& route, bool has_value) {
  if (!has_value || route.type == "delete") return "DELETE";
  return route.type == "update" ? "UPDATE" : route.type.ends_with("insert") ? "INSERT" : "";
}

// But for the metadata that is the same for all of a topic's messages.
std::size_t size_at_broker(const PulsarClient::Outgoing& message) {
  constexpr std::size_t kPropertyFrameBytes = 6;
  const auto varint_bytes = [](std::uint64_t number) {
    return (std::bit_width(number | 1) + std::size_t{6}) / 7;
  };
  std::size_t bytes = message.value.value_or("").size() + message.key.size() +
                      varint_bytes(message.key.size()) + varint_bytes(message.sequence.value_or(0));
  for (const auto& [name, value] : message.properties)
    bytes += kPropertyFrameBytes + name.size() + value.size();
  return bytes;
}

// Each message's sequence id comes from its change's number, which a replay keeps.
class PulsarProducer final : public MessageProducer {
 public:
  PulsarProducer(const PulsarConfig& config, std::unique_ptr<Format> layout)
      : MessageProducer(std::move(layout)), config_(config), client_(connect_to_pulsar(config.settings)) {}

  // Ids mean the same only under one state, server and set of options. Otherwise a new name starts them
  // afresh.
  void resume(std::string_view mark) override {
    const std::string stem = fmt::format("rowcast-{}-{:08x}-", config_.client_id,
                                         libdeflate_crc32(0, config_.shape.data(), config_.shape.size()));
    std::random_device random;
    name_ =
        mark.starts_with(stem) ? std::string(mark) : fmt::format("{}{:08x}{:08x}", stem, random(), random());
  }

  [[nodiscard]] bool deduplicates_by_number() const override { return true; }

  void forget_numbers() override {
    flush();
    span_->throw_if_failed(true);  // Or the new senders could overtake the old ones.
    for (const auto& [name, topic] : topics_) topic.sender->close();
    topics_.clear();
    resume({});
  }

  void flush() override {
    MessageProducer::flush();
    span_->throw_if_failed(false);
  }

  Receipt seal(std::string_view /*checkpoint*/) override {
    flush();
    return {name_,
            [span = std::exchange(span_, std::make_shared<PulsarSpan>())] { span->throw_if_failed(true); }};
  }

 private:
  struct Topic {
    std::unique_ptr<PulsarClient::Sender> sender;
    std::size_t largest_bytes = 0;  // Of the messages that it has taken.
  };

  static constexpr std::uint64_t kMessagesPerChange = 8;

  void deliver(MessageBatch& batch) override {
    PulsarClient::Outgoing outgoing;
    for (const Message& message : batch.messages) {
      const std::shared_ptr<const Route>& route = batch.routes[message.route];
      const std::string_view value = batch.value(message);
      const std::string table =
          batch.key(message).empty() ? route->source.database + '.' + route->source.table : "";
      outgoing.key = table.empty() ? batch.key(message) : table;
      outgoing.value = value.empty() ? std::nullopt : std::optional(value);
      outgoing.properties.assign(route->headers.begin(), route->headers.end());
      if (message.header_bytes > 0) outgoing.properties.push_back(batch.own_header(message));
      if (const std::string_view action = action_of(*route, !value.empty()); !action.empty())
        outgoing.properties.emplace_back("ACTION", action);
      outgoing.sequence = sequence_of(message);
      outgoing.partition_hash = message.partition_hash;
      send(outgoing, route);
    }
  }

  // Nothing may follow a refused message, or the broker would take that one for a repeat next time. A topic's
  // own size limit shows only in the broker's answer, so a message larger than all before it is awaited.
  void send(const PulsarClient::Outgoing& message, const std::shared_ptr<const Route>& route) {
    const std::size_t bytes = size_at_broker(message);
    Topic& topic = open_topic(route->topic, message.sequence.has_value());
    span_->add();
    topic.sender->send(message, [span = span_, route, bytes](std::string_view failure) {
      span->settle(*route, bytes, failure);
    });
    span_->throw_if_failed(bytes > topic.largest_bytes);
    topic.largest_bytes = std::max(topic.largest_bytes, bytes);
  }

  std::optional<std::int64_t> sequence_of(const Message& message) {
    if (!message.seqno) return std::nullopt;
    last_sequence_ =
        std::max(last_sequence_ + 1, static_cast<std::int64_t>(*message.seqno * kMessagesPerChange));
    return last_sequence_;
  }

  Topic& open_topic(const std::string& name, bool is_numbered) {
    Topic& topic = topics_[{name, is_numbered}];
    for (bool warned = false; !topic.sender; warned = true) {
      const std::string path = config_.topic_prefix + name;
      try {
        topic.sender = client_->send_to(path, is_numbered ? name_for(path) : "");
      } catch (const PulsarFailure& failure) {
        if (!failure.may_pass()) throw;
        if (!warned) log::trouble("{} Trying again.", failure.what());
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
      }
    }
    return topic;
  }

  // Each partition knows only its own highest id, so a replay that is spread otherwise needs another name.
  std::string name_for(const std::string& topic) {
    const std::size_t partitions = client_->look_up(topic);
    return partitions > 1 ? fmt::format("{}-{}", name_, partitions) : name_;
  }

  PulsarConfig config_;
  std::unique_ptr<PulsarClient> client_;
  std::map<std::pair<std::string, bool>, Topic> topics_;
  std::string name_;
  std::int64_t last_sequence_ = -1;
  std::shared_ptr<PulsarSpan> span_ = std::make_shared<PulsarSpan>();
};

}  // namespace

std::unique_ptr<Producer> make_pulsar_producer(const PulsarConfig& config, std::unique_ptr<Format> format) {
  return std::make_unique<PulsarProducer>(config, std::move(format));
}

}  // namespace rowcast
