#include "ledger.h"

#include <array>
#include <cctype>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "topics.h"

namespace rowcast::kafka {
namespace {

constexpr std::int32_t kCheckpointPartition = 0;
constexpr std::int32_t kClaimPartition = 1;
constexpr const char* kStampHeader = "commit";

// Sends an administrative request until a broker answers it.
template <typename Request>
Event administer(Client& client, Request request) {
  Event answer;
  client.persist([&](int timeout_ms) {
    const Queue replies(rd_kafka_queue_new(client.handle()));
    request(replies.get());
    answer.reset(rd_kafka_queue_poll(replies.get(), 2 * timeout_ms));
    return answer && rd_kafka_event_error(answer.get()) == RD_KAFKA_RESP_ERR_NO_ERROR;
  });
  return answer;
}

}  // namespace

std::string ledger_topic(const std::string& transactional_id) {
  // Kafka takes '.' and '_' for the same character when it looks for clashes, so both are escaped.
  std::string name = "_";
  for (const char c : transactional_id) {
    const auto byte = static_cast<unsigned char>(c);
    name += std::isalnum(byte) != 0 || c == '-' ? std::string(1, c) : fmt::format("_{:02x}", byte);
  }
  return name + "-checkpoint";
}

Ledger::Ledger(const Settings& settings, Watch& watch)
    : settings_(settings), watch_(watch), topic_(ledger_topic(settings.transactional_id)) {}

rd_kafka_resp_err_t Ledger::ask_for_topic(Client& client, int replicas) {
  std::array<char, 256> reason{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(
      rd_kafka_NewTopic_new(topic_.c_str(), 2, replicas, reason.data(), reason.size()));
  rd_kafka_NewTopic_set_config(wanted.get(), "cleanup.policy", "compact");
  // Confluent Cloud takes no smaller segments.
  rd_kafka_NewTopic_set_config(wanted.get(), "segment.bytes", "52428800");
  rd_kafka_NewTopic_set_config(wanted.get(), "max.message.bytes", "8388608");
  const Event answer = administer(client, [&](rd_kafka_queue_t* replies) {
    rd_kafka_NewTopic_t* list = wanted.get();
    rd_kafka_CreateTopics(client.handle(), &list, 1, nullptr, replies);
  });
  std::size_t count = 0;
  return rd_kafka_topic_result_error(
      *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer.get()), &count));
}

// The brokers' own default is one replica, with which a lost disk would lose the checkpoint.
void Ledger::create_topic(Client& client, int brokers) {
  constexpr int kUsualReplicas = 3;
  constexpr int kBrokersDefault = -1;
  rd_kafka_resp_err_t code = ask_for_topic(client, std::min(brokers, kUsualReplicas));
  // A managed cluster may allow only its own number.
  if (code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION || code == RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR)
    code = ask_for_topic(client, kBrokersDefault);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  // Even a denial does no harm if an administrator has made the topic.
  Topic found;
  try {
    found = Topics(client, settings_).find(topic_);
  } catch (const Error& error) {
    if (code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) throw;
    throw Error(
        "exactly_once keeps its checkpoint in the topic {}, which cannot be created: {}. Create it with 2 "
        "partitions and cleanup.policy=compact, and let the account read and write it.",
        topic_, rd_kafka_err2str(code));
  }
  if (found.partitions < 2) throw Error("The checkpoint topic {} needs 2 partitions. Add one to it.", topic_);
  if (found.replicas == 1 && brokers > 1) {
    log::warn(
        "The checkpoint topic {} has one replica, so it depends on one broker's disk. Add replicas with "
        "kafka-reassign-partitions.sh.",
        topic_);
  }
  require_compaction(client);
}

void Ledger::require_compaction(Client& client) {
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic_.c_str()));
  const Event answer = administer(client, [&](rd_kafka_queue_t* replies) {
    rd_kafka_ConfigResource_t* list = resource.get();
    rd_kafka_DescribeConfigs(client.handle(), &list, 1, nullptr, replies);
  });
  const auto policy = described_setting(answer.get(), "cleanup.policy");
  if (!policy || policy == "compact") return;
  throw Error(
      "The checkpoint topic {} has cleanup.policy={}, so the checkpoint would expire. Set "
      "cleanup.policy=compact on it.",
      topic_, *policy);
}

void Ledger::claim() {
  Properties properties = settings_.connection;
  properties.insert({{"enable.idempotence", "true"},
                     {"allow.auto.create.topics", "false"},
                     {"linger.ms", "0"},
                     {"message.timeout.ms", "0"}});
  std::optional<rd_kafka_resp_err_t> outcome;
  Client client(RD_KAFKA_PRODUCER, properties, watch_, [&](rd_kafka_event_t* report) {
    const rd_kafka_message_t* message = rd_kafka_event_message_next(report);
    outcome = message->err;
    claim_offset_ = message->offset;
  });
  create_topic(client, await_cluster(client));
  std::string text = "claim";
  if (rd_kafka_produce(Topics(client, settings_).find(topic_).handle, kClaimPartition, RD_KAFKA_MSG_F_COPY,
                       text.data(), text.size(), text.data(), text.size(), nullptr) != 0) {
    outcome = rd_kafka_last_error();
  }
  while (!outcome) client.wait();
  throw_if_denied(*outcome, "the topic " + topic_);
  if (*outcome != RD_KAFKA_RESP_ERR_NO_ERROR || claim_offset_ < 0)
    throw Interrupted(rd_kafka_err2str(*outcome));
}

bool Ledger::try_confirm_claim(Client& client, int timeout_ms) {
  std::int64_t low = 0;
  std::int64_t high = 0;
  const rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(client.handle(), topic_.c_str(),
                                                                    kClaimPartition, &low, &high, timeout_ms);
  throw_if_denied(code, "the topic " + topic_);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return false;
  if (high > claim_offset_ + 1) {
    throw Error(
        "This instance has been fenced: another rowcast with the same client_id (transactional id {}) has "
        "taken over in Kafka. Leave this one stopped, or give each source its own client_id.",
        settings_.transactional_id);
  }
  return true;
}

void Ledger::confirm_claim(Client& client) {
  client.persist([&](int timeout_ms) { return try_confirm_claim(client, timeout_ms); });
}

std::string Ledger::stamp(std::uint64_t ticket) const { return fmt::format("{}.{}", claim_offset_, ticket); }

rd_kafka_resp_err_t Ledger::write(Client& producer, const std::string& checkpoint, std::uint64_t ticket) {
  return rd_kafka_producev(producer.handle(), RD_KAFKA_VTYPE_RKT, producer.topic(topic_),     //
                           RD_KAFKA_VTYPE_PARTITION, kCheckpointPartition,                    //
                           RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY,                      //
                           RD_KAFKA_VTYPE_KEY, kCheckpointKey.data(), kCheckpointKey.size(),  //
                           RD_KAFKA_VTYPE_VALUE, checkpoint.data(), checkpoint.size(),        //
                           RD_KAFKA_VTYPE_HEADER, kStampHeader, stamp(ticket).c_str(), ssize_t{-1},
                           RD_KAFKA_VTYPE_END);
}

std::optional<Ledger::Entry> Ledger::last_between(Client& consumer, std::int64_t start, std::int64_t end) {
  rd_kafka_topic_t* const topic = consumer.topic(topic_);
  if (rd_kafka_consume_start(topic, kCheckpointPartition, start) != 0) {
    throw Interrupted(rd_kafka_err2str(rd_kafka_last_error()));
  }
  const auto stop = [](rd_kafka_topic_t* consumed) { rd_kafka_consume_stop(consumed, kCheckpointPartition); };
  const std::unique_ptr<rd_kafka_topic_t, decltype(stop)> consuming(topic, stop);
  std::optional<Entry> last;
  for (;; consumer.poll()) {
    const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
        rd_kafka_consume(topic, kCheckpointPartition, 100));
    if (!message) continue;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      last = Entry{{static_cast<const char*>(message->payload), message->len},
                   std::string(header_of(*message, kStampHeader))};
    } else if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      throw_if_denied(message->err, "the topic " + topic_);
      throw Interrupted(rd_kafka_message_errstr(message.get()));
    } else if (message->offset >= end) {
      return last;
    }
  }
}

Ledger::Extent Ledger::extent(Client& consumer) {
  Extent found;
  consumer.persist([&](int timeout_ms) {
    return rd_kafka_query_watermark_offsets(consumer.handle(), topic_.c_str(), kCheckpointPartition,
                                            &found.low, &found.high,
                                            timeout_ms) == RD_KAFKA_RESP_ERR_NO_ERROR;
  });
  return found;
}

// Fencing ends every earlier transaction, but a broker drops the commit marker of a partition that has no
// leader. Our next commit would then publish that transaction together with its replay.
Ledger::Extent Ledger::settled_extent(Client& consumer) {
  using namespace std::chrono_literals;
  Properties properties = settings_.connection;
  properties["isolation.level"] = "read_uncommitted";
  Client onlooker(RD_KAFKA_CONSUMER, properties, watch_);
  for (int tries = 1;; ++tries) {
    const Extent whole = extent(onlooker);
    const Extent settled = extent(consumer);
    if (settled == whole) return settled;
    confirm_claim(consumer);
    if (tries == 15) {
      throw Error(
          "Kafka has left a transaction hanging at offset {} of the topic {}, so going on would repeat its "
          "messages. List its partitions with `kafka-transactions.sh find-hanging`, abort it in each with "
          "`kafka-transactions.sh abort`, and start rowcast again.",
          settled.high, topic_);
    }
    watch_.pause(200ms);
  }
}

std::optional<Ledger::Entry> Ledger::read_last() {
  Properties properties = settings_.connection;
  properties.insert({{"auto.offset.reset", "error"},
                     {"check.crcs", "true"},
                     {"enable.auto.commit", "false"},
                     {"enable.partition.eof", "true"},
                     {"fetch.wait.max.ms", "10"},
                     {"isolation.level", "read_committed"},
                     {"queued.max.messages.kbytes", "1024"}});
  Client consumer(RD_KAFKA_CONSUMER, properties, watch_);
  const auto [low, high] = settled_extent(consumer);
  // The last records may all belong to aborted transactions, so look ever further back.
  for (std::int64_t reach = 32, start = high; start > low; reach *= 16) {
    start = std::max(low, high - reach);
    if (auto entry = last_between(consumer, start, high)) return entry;
  }
  return std::nullopt;
}

}  // namespace rowcast::kafka
