#include "checkpoint_topic.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "recovery.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "topics.h"

namespace rowcast::kafka {
namespace {

constexpr std::int32_t kCheckpointPartition = 0;
constexpr std::int32_t kClaimPartition = 1;
constexpr std::string_view kCheckpointKey = "checkpoint";
constexpr const char* kCommitHeader = "commit";
constexpr const char* kOffsetsHeader = "offsets";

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

std::string_view key_of(const rd_kafka_message_t& record) {
  return {static_cast<const char*>(record.key), record.key_len};
}

// An entry of format 1 has no offsets.
CheckpointTopic::Entry entry_in(const rd_kafka_message_t& record) {
  const std::string_view offsets = header_of(record, kOffsetsHeader);
  return {{static_cast<const char*>(record.payload), record.len},
          std::string(header_of(record, kCommitHeader)),
          offsets.empty() ? OffsetsByPartition() : decode_offsets(offsets)};
}

}  // namespace

std::string checkpoint_topic_name(const std::string& transactional_id) {
  // Kafka takes '.' and '_' for the same character when it looks for clashes, so both are escaped.
  std::string name = "_";
  for (const char c : transactional_id) {
    const auto byte = static_cast<unsigned char>(c);
    name += std::isalnum(byte) != 0 || c == '-' ? std::string(1, c) : fmt::format("_{:02x}", byte);
  }
  return name + "-checkpoint";
}

CheckpointTopic::CheckpointTopic(const Settings& settings, ClientMonitor& monitor)
    : settings_(settings), monitor_(monitor), topic_(checkpoint_topic_name(settings.transactional_id)) {}

rd_kafka_resp_err_t CheckpointTopic::ask_for_topic(Client& client, int replicas) {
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
void CheckpointTopic::create_topic(Client& client, int brokers) {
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

void CheckpointTopic::require_compaction(Client& client) {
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

void CheckpointTopic::claim() {
  Properties properties = settings_.connection;
  properties.insert({{"enable.idempotence", "true"},
                     {"allow.auto.create.topics", "false"},
                     {"linger.ms", "0"},
                     {"message.timeout.ms", "0"}});
  std::optional<rd_kafka_resp_err_t> outcome;
  Client client(RD_KAFKA_PRODUCER, properties, monitor_, [&](rd_kafka_event_t* report) {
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

bool CheckpointTopic::try_confirm_claim(Client& client, int timeout_ms) {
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

void CheckpointTopic::confirm_claim(Client& client) {
  client.persist([&](int timeout_ms) { return try_confirm_claim(client, timeout_ms); });
}

Partition CheckpointTopic::entry_partition() const { return {topic_, kCheckpointPartition}; }

std::string CheckpointTopic::commit_id(std::uint64_t ticket) const {
  return fmt::format("{}.{}", claim_offset_, ticket);
}

void CheckpointTopic::write(Session& session, const Entry& entry) const {
  Headers headers(rd_kafka_headers_new(2));
  rd_kafka_header_add(headers.get(), kCommitHeader, -1, entry.commit_id.c_str(), -1);
  rd_kafka_header_add(headers.get(), kOffsetsHeader, -1, encode_offsets(entry.offsets).c_str(), -1);
  session.send(entry_partition(), {kCheckpointKey, entry.checkpoint, std::move(headers)});
}

CheckpointTopic::LastEntry CheckpointTopic::read_last(RangeReader& committed) {
  const Partition partition = entry_partition();
  const auto watermark = [&](Watermark kind) {
    return watermarks(committed.client(), {partition}, kind).at(partition);
  };
  const std::int64_t log_start = watermark(Watermark::kLogStart);
  const std::int64_t high = watermark(Watermark::kHigh);
  const std::int64_t stable = watermark(Watermark::kStable);
  LastEntry last{.is_hanging = stable < high};
  std::int64_t after_entry = log_start;
  // The last records may all belong to aborted transactions, so look ever further back.
  for (std::int64_t reach = 8, start = stable; !last.entry && start > log_start; reach *= 16) {
    start = std::max(log_start, stable - reach);
    committed.read({{partition, {start, stable - 1}}},
                   [&](const Partition& /*same*/, const rd_kafka_message_t& record) {
                     last.entry = entry_in(record);
                     after_entry = record.offset + 1;
                   });
  }
  // As a rule, only the entry's commit marker follows it.
  if (high > after_entry + 1 || last.is_hanging) {
    if (auto entry = find_entry_in_doubt({after_entry, high - 1}, stable)) {
      last.entry = std::move(entry);
      last.is_in_doubt = true;
    }
  }
  return last;
}

// An entry is in doubt if it hangs, or if it hung until the filler record after it was aborted.
std::optional<CheckpointTopic::Entry> CheckpointTopic::find_entry_in_doubt(OffsetRange range,
                                                                           std::int64_t stable_offset) {
  std::optional<Entry> previous;
  std::optional<Entry> in_doubt;
  RangeReader(settings_, monitor_, Isolation::kUncommitted)
      .read({{entry_partition(), range}}, [&](const Partition& /*same*/, const rd_kafka_message_t& record) {
        if (previous && key_of(record) == kFillerKey) in_doubt = previous;
        previous.reset();
        if (header_of(record, kOffsetsHeader).empty()) return;
        previous = entry_in(record);
        if (record.offset >= stable_offset) in_doubt = previous;
      });
  return in_doubt;
}

}  // namespace rowcast::kafka
