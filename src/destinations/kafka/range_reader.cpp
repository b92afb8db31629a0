#include "range_reader.h"

#include <memory>

namespace rowcast::kafka {
namespace {

Properties reader_properties(const Settings& settings, Isolation isolation) {
  Properties properties = settings.connection;
  properties.insert(
      {{"auto.offset.reset", "earliest"},
       {"check.crcs", "true"},
       {"enable.auto.commit", "false"},
       {"enable.partition.eof", "true"},
       {"fetch.queue.backoff.ms", "1"},
       {"fetch.wait.max.ms", "10"},
       {"isolation.level", isolation == Isolation::kCommitted ? "read_committed" : "read_uncommitted"},
       {"queued.max.messages.kbytes", "1024"},
       {"receive.message.max.bytes", "2147483647"}});
  return properties;
}

struct StopFetching {
  std::int32_t partition;
  void operator()(rd_kafka_topic_t* topic) const { rd_kafka_consume_stop(topic, partition); }
};

}  // namespace

RangeReader::RangeReader(const Settings& settings, ClientMonitor& monitor, Isolation isolation)
    : client_(RD_KAFKA_CONSUMER, reader_properties(settings, isolation), monitor) {}

void RangeReader::read(const std::map<Partition, OffsetRange>& ranges, const Visitor& visit) {
  const Queue records(rd_kafka_queue_new(client_.handle()));
  std::map<Partition, std::unique_ptr<rd_kafka_topic_t, StopFetching>> unfinished;
  for (const auto& [partition, range] : ranges) {
    rd_kafka_topic_t* const topic = client_.topic(partition.topic);
    if (rd_kafka_consume_start_queue(topic, partition.number, range.first, records.get()) != 0)
      throw Interrupted(rd_kafka_err2str(rd_kafka_last_error()));
    unfinished.try_emplace(partition, topic, StopFetching{partition.number});
  }
  for (; !unfinished.empty(); client_.poll()) {
    const Owned<rd_kafka_message_t, rd_kafka_message_destroy> record(
        rd_kafka_consume_queue(records.get(), 100));
    if (!record || record->rkt == nullptr) continue;
    const Partition partition{rd_kafka_topic_name(record->rkt), record->partition};
    if (!unfinished.contains(partition)) continue;
    const OffsetRange& range = ranges.at(partition);
    if (record->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      if (range.first <= record->offset && record->offset <= range.last) visit(partition, *record);
      if (record->offset >= range.last) unfinished.erase(partition);
    } else if (record->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      throw_if_denied(record->err, "the topic " + partition.topic);
      throw Interrupted(rd_kafka_message_errstr(record.get()));
    } else if (record->offset > range.last) {
      unfinished.erase(partition);
    }
  }
}

}  // namespace rowcast::kafka
