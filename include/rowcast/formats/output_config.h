#pragma once
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "rowcast/formats/name_rules.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

class Script;

enum class Encryption { kNone, kData, kAll };
enum class KeyFormat { kHash, kArray };
enum class PartitionBy { kDatabase, kTable, kPrimaryKey, kTransactionId, kThreadId, kColumn, kRandom };
enum class PartitionHash { kJava, kMurmur3 };

// How messages get a topic, a key and a partition.
struct RoutingConfig {
  bool enabled = false;  // It is off where only values are delivered, which spares the work.
  bool to_broker = false;
  bool native_headers = false;  // The destination has headers of its own, which hold text and not JSON.
  NameRules names;
  bool has_keys = true;
  std::string topic = "maxwell";
  std::string_view topic_option = "kafka_topic";
  std::string ddl_topic;  // If it is empty, DDL goes to `topic`.
  std::string dead_letter_topic;
  KeyFormat key_format = KeyFormat::kHash;
  PartitionBy partition_by = PartitionBy::kDatabase;
  PartitionBy partition_fallback = PartitionBy::kDatabase;
  std::vector<std::string> partition_columns;
  PartitionHash partition_hash = PartitionHash::kJava;
};

// What a message holds. Each field is the option of that name, less its "output_".
struct OutputConfig {
  bool ddl = true;  // It is off only where a script is to see schema changes that are not published.
  bool commit_info = true;
  bool xoffset = true;
  bool nulls = true;
  bool binlog_position = false;
  bool gtid_position = false;
  bool server_id = false;
  bool thread_id = false;
  bool schema_id = false;
  bool row_query = false;
  std::size_t row_query_max_length = 0;
  bool primary_keys = false;
  bool primary_key_columns = false;
  bool push_timestamp = false;
  bool null_zerodates = false;
  bool camel_case = false;
  Encryption encrypt = Encryption::kNone;
  std::string secret_key;
  Transforms transforms;  // They are the pipeline's, and project the tables of messages that are not rows.
  RoutingConfig routing;
  std::shared_ptr<Script> script;
};

}  // namespace rowcast
