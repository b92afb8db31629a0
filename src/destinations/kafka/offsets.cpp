#include "offsets.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "rowcast/base/error.h"
#include "topics.h"

namespace rowcast::kafka {

void OwnOffsets::add(OffsetRange range) {
  // Offsets fall back only in a topic that was made anew, where the earlier ones mean nothing.
  if (!ranges_.empty() && range.first <= last()) ranges_.clear();
  if (!ranges_.empty() && range.first == last() + 1) {
    ranges_.back().last = range.last;
  } else {
    ranges_.push_back(range);
  }
}

void OwnOffsets::remove_below(std::int64_t offset) {
  std::erase_if(ranges_, [&](const OffsetRange& range) { return range.last < offset; });
  if (!ranges_.empty()) ranges_.front().first = std::max(first(), offset);
}

bool OwnOffsets::contains(std::int64_t offset) const {
  const auto range = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](const OffsetRange& each) { return each.last < offset; });
  return range != ranges_.end() && range->first <= offset;
}

void add_offsets(const OffsetsByPartition& later, OffsetsByPartition& to) {
  for (const auto& [partition, offsets] : later) {
    for (const OffsetRange& range : offsets.ranges()) to[partition].add(range);
  }
}

// An example is [["topic",0,[[10,19],[25,25]]]].
std::string encode_offsets(const OffsetsByPartition& offsets) {
  using nlohmann::json;
  json list = json::array();
  for (const auto& [partition, own] : offsets) {
    json ranges = json::array();
    for (const OffsetRange& range : own.ranges()) ranges.push_back(json::array({range.first, range.last}));
    list.push_back(json::array({partition.topic, partition.number, std::move(ranges)}));
  }
  return list.dump();
}

OffsetsByPartition decode_offsets(std::string_view text) {
  OffsetsByPartition offsets;
  try {
    for (const nlohmann::json& entry : nlohmann::json::parse(text)) {
      const Partition partition{entry.at(0).get<std::string>(), entry.at(1).get<std::int32_t>()};
      for (const nlohmann::json& range : entry.at(2))
        offsets[partition].add({range.at(0).get<std::int64_t>(), range.at(1).get<std::int64_t>()});
    }
  } catch (const nlohmann::json::exception& failure) {
    throw Error("The checkpoint in Kafka has damaged offsets: {}. Let only rowcast write to its topic.",
                failure.what());
  }
  return offsets;
}

Watermarks try_watermarks(Client& client, const std::vector<Partition>& partitions, Watermark kind,
                          int timeout_ms) {
  Watermarks found;
  if (partitions.empty()) return found;
  const PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
  for (const Partition& partition : partitions) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset =
        kind == Watermark::kLogStart ? RD_KAFKA_OFFSET_SPEC_EARLIEST : RD_KAFKA_OFFSET_SPEC_LATEST;
  }
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client.handle(), RD_KAFKA_ADMIN_OP_LISTOFFSETS));
  std::array<char, 128> unused{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout_ms, unused.data(), unused.size());
  rd_kafka_error_destroy(rd_kafka_AdminOptions_set_isolation_level(
      options.get(), kind == Watermark::kStable ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED
                                                : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED));
  const Queue replies(rd_kafka_queue_new(client.handle()));
  rd_kafka_ListOffsets(client.handle(), list.get(), options.get(), replies.get());
  const Event answer(rd_kafka_queue_poll(replies.get(), 2 * timeout_ms));
  if (answer && rd_kafka_event_error(answer.get()) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    std::size_t count = 0;
    const auto* const* results =
        rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(answer.get()), &count);
    for (const rd_kafka_ListOffsetsResultInfo_t* result : std::span(results, count)) {
      const rd_kafka_topic_partition_t& each = *rd_kafka_ListOffsetsResultInfo_topic_partition(result);
      throw_if_denied(each.err, std::string("the topic ") + each.topic);
      if (each.err == RD_KAFKA_RESP_ERR_NO_ERROR && each.offset >= 0)
        found[{each.topic, each.partition}] = each.offset;
    }
  }
  // The client would go on asking a former leader, so it has to look the leaders up again.
  std::set<std::string> looked_up;
  for (const Partition& partition : partitions) {
    if (!found.contains(partition) && looked_up.insert(partition.topic).second &&
        !fetch_metadata(client, client.topic(partition.topic), timeout_ms))
      break;
  }
  return found;
}

Watermarks watermarks(Client& client, const std::vector<Partition>& partitions, Watermark kind) {
  Watermarks found;
  std::vector<Partition> missing = partitions;
  client.persist([&](int timeout_ms) {
    found.merge(try_watermarks(client, missing, kind, timeout_ms));
    std::erase_if(missing, [&](const Partition& partition) { return found.contains(partition); });
    return missing.empty();
  });
  return found;
}

}  // namespace rowcast::kafka
