#include "kafka_input.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <set>
#include <span>

#include "kafka_settings.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/row/pattern.h"

namespace rowcast {
namespace {

using kafka::PartitionList;
constexpr int kBrokerPatienceMs = 15'000;

std::string stream_of(std::string_view topic, std::int32_t partition) {
  return fmt::format("{}/{}", topic, partition);
}

rd_kafka_topic_partition_t& add_partition(rd_kafka_topic_partition_list_t& list, const std::string& stream) {
  const std::size_t slash = stream.rfind('/');
  return *rd_kafka_topic_partition_list_add(&list, stream.substr(0, slash).c_str(),
                                            std::stoi(stream.substr(slash + 1)));
}

// Beside the offset, a position has what tells the message from that of a topic which was made anew.
// A checksum of 0 is none.
enum KafkaPositionPart { kMessageOffset, kMessageTime, kMessageSum };

InputPosition position_of(const rd_kafka_message_t& message) {
  return {message.offset, rd_kafka_message_timestamp(&message, nullptr),
          std::int64_t{libdeflate_crc32(0, message.payload, message.len)} + 1};
}

[[noreturn]] void refuse_gap(std::string_view stream, std::string_view cause) {
  throw Error(
      "The next message of {} is gone: {}. To go on from the earliest one that is there, use another "
      "client_id, and then run rowcast verify --repair.",
      stream, cause);
}

class KafkaInput final : public Input {
 public:
  KafkaInput(const BrokerUrl& url, const InputConfig& config, std::map<std::string, std::string> settings)
      : config_(config), settings_(std::move(settings)), server_(url.server) {
    settings_["bootstrap.servers"] = url.server;
    properties_ = kafka::consumer_properties(settings_);
    properties_.insert({{"group.id", config.group.empty() ? "rowcast-read" : config.group},
                        {"enable.auto.commit", "false"},
                        {"enable.partition.eof", "true"},
                        {"isolation.level", "read_committed"},
                        {"auto.offset.reset", "error"},
                        {"check.crcs", "true"},
                        {"receive.message.max.bytes", "2147483647"},
                        {"session.timeout.ms", "6000"},
                        {"heartbeat.interval.ms", "1000"},
                        {"max.poll.interval.ms", "86400000"},
                        {"fetch.wait.max.ms", "100"},
                        {"queued.max.messages.kbytes", "16384"},
                        {"topic.metadata.refresh.interval.ms", "5000"}});
    consumer_ =
        kafka::open_handle(RD_KAFKA_CONSUMER, properties_,
                           RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_OFFSET_COMMIT);
    rd_kafka_poll_set_consumer(consumer_.get());
    events_.reset(rd_kafka_queue_get_consumer(consumer_.get()));

    const std::vector<std::string_view> wanted =
        url.topics.starts_with('^') ? std::vector<std::string_view>{url.topics} : split_list(url.topics, ',');
    topics_.assign(wanted.begin(), wanted.end());
    const PartitionList existing = find_partitions();
    if (existing->cnt == 0 && (config.group.empty() || !config.follows)) {
      throw Error("{} has no topic {}. Check its name, and the account's ACLs.", server_, url.topics);
    }
    if (config.group.empty()) {
      assign(existing.get());
      return;
    }
    const PartitionList topics(rd_kafka_topic_partition_list_new(1));
    for (const std::string& topic : topics_)
      rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(consumer_.get(), topics.get());
  }

  ~KafkaInput() override {
    event_.reset();
    events_.reset();
    rd_kafka_consumer_close(consumer_.get());
  }

  PopResult next(InputMessage& message, std::chrono::milliseconds wait) override {
    for (;;) {
      if (!config_.follows && is_assigned_ && unfinished_.empty()) return PopResult::kClosed;
      event_.reset(rd_kafka_queue_poll(events_.get(), static_cast<int>(wait.count())));
      if (!event_) return PopResult::kTimedOut;
      switch (rd_kafka_event_type(event_.get())) {
        case RD_KAFKA_EVENT_FETCH:
          if (take(*rd_kafka_event_message_next(event_.get()), message)) return PopResult::kItem;
          break;
        case RD_KAFKA_EVENT_REBALANCE:
          assign(rd_kafka_event_error(event_.get()) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS
                     ? rd_kafka_event_topic_partition_list(event_.get())
                     : nullptr);
          break;
        case RD_KAFKA_EVENT_ERROR:
          take_error();
          break;
        default:
          break;
      }
    }
  }

  // The library goes on at its old offset in a topic that is made anew under it, and says nothing.
  void confirm() override {
    const PartitionList times(rd_kafka_topic_partition_list_new(1));
    for (const auto& [stream, last] : before_pauses_)
      add_partition(*times, stream).offset = last[kMessageTime] + 1;
    if (times->cnt == 0) return;
    // During an outage, the next commit asks again.
    if (rd_kafka_offsets_for_times(consumer_.get(), times.get(), kBrokerPatienceMs) !=
        RD_KAFKA_RESP_ERR_NO_ERROR)
      return;
    for (const rd_kafka_topic_partition_t& newer : std::span(times->elems, times->cnt)) {
      const std::string stream = stream_of(newer.topic, newer.partition);
      std::int64_t earliest = 0;
      std::int64_t end = 0;
      if (newer.offset < 0 || newer.offset > before_pauses_[stream][kMessageOffset]) continue;
      rd_kafka_query_watermark_offsets(consumer_.get(), newer.topic, newer.partition, &earliest, &end,
                                       kBrokerPatienceMs);
      if (newer.offset == earliest && !still_holds(stream, before_pauses_[stream]))
        refuse_gap(stream, "the topic was made anew");
    }
    before_pauses_.clear();
  }

  // The offsets that count are in the target. These are for tools that show a group's lag.
  void acknowledge(const std::string& stream, const InputPosition& position) override {
    const PartitionList offsets(rd_kafka_topic_partition_list_new(1));
    add_partition(*offsets, stream).offset = position[kMessageOffset] + 1;
    rd_kafka_commit(consumer_.get(), offsets.get(), 1);
  }

  bool has_several_streams() override {
    try {
      return find_partitions()->cnt > 1;
    } catch (const Error&) {
      return false;
    }
  }

  void send_dead_letter(const std::string& topic, const InputMessage& message,
                        std::string_view reason) override {
    if (!producer_) {
      kafka::Properties properties = kafka::connection_properties(settings_);
      properties.insert({"message.max.bytes", "1000000000"});  // The topic's limit decides.
      producer_ = kafka::open_handle(RD_KAFKA_PRODUCER, properties, RD_KAFKA_EVENT_DR);
    }
    const std::string origin = fmt::format("{} {}", message.stream, message.place);
    const std::string_view value = message.value.value_or(std::string_view());
    rd_kafka_resp_err_t code = rd_kafka_producev(
        producer_.get(), RD_KAFKA_VTYPE_TOPIC, topic.c_str(), RD_KAFKA_VTYPE_KEY, message.key.data(),
        message.key.size(), RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_HEADER,
        "rowcast.reason", reason.data(), std::ssize(reason), RD_KAFKA_VTYPE_HEADER, "rowcast.origin",
        origin.data(), std::ssize(origin), RD_KAFKA_VTYPE_END);
    const kafka::Queue reports(rd_kafka_queue_get_main(producer_.get()));
    while (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      const kafka::Event report(rd_kafka_queue_poll(reports.get(), -1));
      if (rd_kafka_event_type(report.get()) != RD_KAFKA_EVENT_DR) continue;
      if ((code = rd_kafka_event_error(report.get())) == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    }
    throw Error("Cannot write to the dead-letter topic {}: {}. Check the topic and its ACLs.", topic,
                rd_kafka_err2str(code));
  }

 private:
  struct Resumed {
    InputPosition done;
    std::int64_t earliest;
  };

  PartitionList find_partitions() const {
    const rd_kafka_metadata_t* found = nullptr;
    if (const auto code = rd_kafka_metadata(consumer_.get(), 1, nullptr, &found, kBrokerPatienceMs);
        code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw Error("Cannot reach Kafka at {}: {}. Check the address and the kafka.* settings.", server_,
                  rd_kafka_err2str(code));
    }
    const kafka::Metadata metadata(found);
    PartitionList partitions(rd_kafka_topic_partition_list_new(1));
    for (const std::string& name : topics_) {
      const Pattern pattern = name.starts_with('^') ? Pattern::regex(name) : Pattern::exact(name);
      for (const rd_kafka_metadata_topic_t& topic : std::span(metadata->topics, metadata->topic_cnt)) {
        if (pattern.matches(topic.topic))
          rd_kafka_topic_partition_list_add_range(partitions.get(), topic.topic, 0, topic.partition_cnt - 1);
      }
    }
    return partitions;
  }

  void assign(rd_kafka_topic_partition_list_t* partitions) {
    unfinished_.clear();
    unconfirmed_.clear();
    last_taken_.clear();
    is_assigned_ = partitions != nullptr;
    for (int i = 0; is_assigned_ && i < partitions->cnt; ++i) {
      rd_kafka_topic_partition_t& partition = partitions->elems[i];
      const std::string& stream = *unfinished_.insert(stream_of(partition.topic, partition.partition)).first;
      const auto done = config_.last_done(stream);
      partition.offset = done ? resume_offset(partition, stream, *done) : RD_KAFKA_OFFSET_BEGINNING;
    }
    rd_kafka_assign(consumer_.get(), partitions);
  }

  // Where it is still there, the last message that was applied is read again, to see that it is the same.
  std::int64_t resume_offset(const rd_kafka_topic_partition_t& partition, const std::string& stream,
                             const InputPosition& done) {
    const std::int64_t last = done[kMessageOffset];
    std::int64_t earliest = 0;
    std::int64_t end = 0;
    if (rd_kafka_query_watermark_offsets(consumer_.get(), partition.topic, partition.partition, &earliest,
                                         &end, kBrokerPatienceMs) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      if (end <= last) refuse_gap(stream, "the topic was made anew, or has lost its end");
      if (earliest > last + 1) refuse_gap(stream, "the topic's retention has dropped it");
      if (earliest > last) return earliest;
    }
    if (done[kMessageSum] != 0) unconfirmed_[stream] = {done, earliest};
    return done[kMessageSum] != 0 ? last : last + 1;
  }

  // False for the message that was read again.
  bool take(const rd_kafka_message_t& fetched, InputMessage& message) {
    describe(fetched, message);
    if (!config_.group.empty()) note_any_pause(message.position);
    if (unconfirmed_.empty()) return true;
    const auto resumed = unconfirmed_.extract(stream_);
    if (!resumed) return true;
    const InputPosition& done = resumed.mapped().done;
    const bool is_that_offset = fetched.offset == done[kMessageOffset];
    if (is_that_offset ? message.position != done
                       : begins_later(rd_kafka_topic_name(fetched.rkt), fetched.partition, resumed.mapped()))
      refuse_gap(stream_, "the topic was made anew");
    return !is_that_offset;
  }

  // Times need not rise within a partition, so only the message itself can settle it.
  bool still_holds(const std::string& stream, const InputPosition& position) const {
    const kafka::Handle reader = kafka::open_handle(RD_KAFKA_CONSUMER, properties_, 0);
    rd_kafka_poll_set_consumer(reader.get());
    const PartitionList partitions(rd_kafka_topic_partition_list_new(1));
    add_partition(*partitions, stream).offset = position[kMessageOffset];
    rd_kafka_assign(reader.get(), partitions.get());
    const kafka::Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
        rd_kafka_consumer_poll(reader.get(), kBrokerPatienceMs));
    return message && message->err == RD_KAFKA_RESP_ERR_NO_ERROR && position_of(*message) == position;
  }

  // Making a topic anew takes time, which shows between two messages.
  void note_any_pause(const InputPosition& position) {
    constexpr std::int64_t kPauseMs = 50;
    InputPosition& last = last_taken_[stream_];
    if (last[kMessageTime] > 0 && position[kMessageTime] > last[kMessageTime] + kPauseMs)
      before_pauses_.try_emplace(stream_, last);
    last = position;
  }

  // Compaction can have removed the last message, but leaves none before it that is newer.
  bool begins_later(const char* topic, std::int32_t partition, const Resumed& resumed) const {
    const PartitionList times(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(times.get(), topic, partition)->offset = resumed.done[kMessageTime] + 1;
    if (resumed.done[kMessageTime] <= 0) return false;
    if (const auto code = rd_kafka_offsets_for_times(consumer_.get(), times.get(), kBrokerPatienceMs);
        code != RD_KAFKA_RESP_ERR_NO_ERROR)
      throw Error("Cannot ask Kafka where {} begins: {}. Start again.", stream_of(topic, partition),
                  rd_kafka_err2str(code));
    const std::int64_t first_newer = times->elems[0].offset;
    return first_newer == resumed.earliest && first_newer < resumed.done[kMessageOffset];
  }

  void take_error() {
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event_.get());
    const char* const text = rd_kafka_event_error_string(event_.get());
    const kafka::Owned<rd_kafka_topic_partition_t, rd_kafka_topic_partition_destroy> partition(
        rd_kafka_event_topic_partition(event_.get()));
    const std::string stream = partition ? stream_of(partition->topic, partition->partition) : server_;
    if (code == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      if (const auto resumed = unconfirmed_.extract(stream);
          resumed && begins_later(partition->topic, partition->partition, resumed.mapped()))
        refuse_gap(stream, "the topic was made anew");
      unfinished_.erase(stream);
    } else if (code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      refuse_gap(stream, "the topic was made anew, or its retention has dropped it");
    } else if (partition &&
               (code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED ||
                code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION)) {
      // The library would go on after that batch.
      throw Error(
          "Cannot read {}: {}. The broker's copy is damaged: restore it from a replica, or delete the "
          "records up to there and then run rowcast verify --repair.",
          stream, text);
    } else if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
               code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
               rd_kafka_event_error_is_fatal(event_.get()) != 0) {
      throw Error("Cannot read {}: {}. Check the account's ACLs.", stream, text);
    } else if (std::exchange(last_error_, code) != code) {
      log::warn("Kafka: {}. Trying again.", text);
    }
  }

  void describe(const rd_kafka_message_t& fetched, InputMessage& message) {
    const std::string_view topic = rd_kafka_topic_name(fetched.rkt);
    stream_ = stream_of(topic, fetched.partition);
    place_ = fmt::format("offset {}", fetched.offset);
    message = {.stream = stream_,
               .position = position_of(fetched),
               .place = place_,
               .topic = topic,
               .key = {static_cast<const char*>(fetched.key), fetched.key_len}};
    if (fetched.payload != nullptr)
      message.value.emplace(static_cast<const char*>(fetched.payload), fetched.len);
    message.action = kafka::header_of(fetched, "ACTION");
  }

  InputConfig config_;
  std::map<std::string, std::string> settings_;
  std::string server_;
  std::vector<std::string> topics_;  // Names, or one regular expression.
  kafka::Properties properties_;
  kafka::Handle consumer_;
  kafka::Handle producer_;
  kafka::Queue events_;
  kafka::Event event_;
  bool is_assigned_ = false;
  std::set<std::string> unfinished_;
  std::map<std::string, InputPosition> last_taken_;
  std::map<std::string, InputPosition> before_pauses_;  // Of each stream, the first since the last confirm().
  std::map<std::string, Resumed> unconfirmed_;          // Until their first message.
  rd_kafka_resp_err_t last_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string stream_;
  std::string place_;
};

}  // namespace

std::unique_ptr<Input> open_kafka_input(const BrokerUrl& url, const InputConfig& config,
                                        std::map<std::string, std::string> settings) {
  return std::make_unique<KafkaInput>(url, config, std::move(settings));
}

}  // namespace rowcast
