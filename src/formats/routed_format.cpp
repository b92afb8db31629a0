#include "routed_format.h"

#include "message_key.h"
#include "message_type.h"
#include "partition_hash.h"
#include "partitioner.h"
#include "random_bytes.h"
#include "topic.h"

namespace rowcast {

RoutedFormat::RoutedFormat(const RoutingConfig& routing) : routing_(routing), dead_letters_(routing) {
  if (!routing_.enabled) return;
  check_topic_template(routing_.topic, routing_.topic_option, routing_.names);
  if (!routing_.ddl_topic.empty())
    check_topic_template(routing_.ddl_topic, "ddl_kafka_topic", routing_.names);
}

Message RoutedFormat::open_ddl(const TableName& name, MessageBatch& out) const {
  Message message{.key_start = out.bytes.size(), .partition_hash = hash_of(name)};
  if (routing_.enabled && routing_.has_keys) append_random_uuid(out.bytes);
  message.value_start = out.bytes.size();
  return message;
}

// A notice joins the table's rows where they share a partition, and so keeps its place among them.
Message RoutedFormat::open_notice(const Table& table, MessageBatch& out) const {
  const PartitionBy by =
      routing_.partition_by == PartitionBy::kColumn ? routing_.partition_fallback : routing_.partition_by;
  Message message{.key_start = out.bytes.size(),
                  .partition_hash = constant_partition_hash(routing_.partition_hash, by, table, table.name)
                                        .value_or(hash_of(table.name))};
  if (routing_.enabled && routing_.has_keys)
    KeyTemplate(routing_.key_format, table.name, {}).append(out.bytes, [](std::size_t) {});
  message.value_start = out.bytes.size();
  return message;
}

void RoutedFormat::finish_ddl(const Message& message, const DdlChange& change, MessageBatch& out) const {
  out.finish(message, route_of(routing_.ddl_topic.empty() ? routing_.topic : routing_.ddl_topic, change.name,
                               ddl_type(change.kind)));
}

void RoutedFormat::finish_notice(const Message& message, const TableName& table, std::string_view type,
                                 MessageBatch& out) const {
  out.finish(message, route_of(routing_.topic, table, type));
}

bool RoutedFormat::is_told_by_ddl(const PartitionChange& change) const {
  return change.is_announced &&
         (!routing_.enabled || routing_.ddl_topic.empty() || routing_.ddl_topic == routing_.topic);
}

std::optional<Route> RoutedFormat::route_of(std::string_view topic, const TableName& source,
                                            std::string_view type) const {
  if (!routing_.enabled) return std::nullopt;
  return Route{fill_topic(topic, source, type, routing_.names), source, std::string(type)};
}

std::int32_t RoutedFormat::hash_of(const TableName& name) const {
  const bool by_table = routing_.partition_by == PartitionBy::kTable && !name.table.empty();
  return partition_hash(routing_.partition_hash, by_table ? name.table : name.database);
}

}  // namespace rowcast
