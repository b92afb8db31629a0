#pragma once
#include <librdkafka/rdkafka.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// What every user of librdkafka needs.
namespace rowcast::kafka {

template <auto Destroy>
struct Destroyer {
  template <typename T>
  void operator()(T* object) const {
    Destroy(object);
  }
};
template <typename T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;
using Handle = Owned<rd_kafka_t, rd_kafka_destroy>;
using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Headers = Owned<rd_kafka_headers_t, rd_kafka_headers_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

// Settings under librdkafka's names.
using Properties = std::map<std::string, std::string>;

struct Verdict {
  rd_kafka_conf_res_t result;
  std::string reason;
};

Verdict check_property(const std::string& name, const std::string& value);

// Throws Error for settings that the library refuses.
Handle open_handle(rd_kafka_type_t type, const Properties& properties, int events);

// Empty if the message has no such header.
std::string_view header_of(const rd_kafka_message_t& message, const char* name);

// From the answer to a DescribeConfigs of one resource. An account that may not see settings gets none.
std::optional<std::string_view> described_setting(rd_kafka_event_t* answer, std::string_view name);

}  // namespace rowcast::kafka
