#pragma once
#include <atomic>

#include "rowcast/destinations/sql/sql_producer.h"
#include "rowcast/input/input.h"
#include "rowcast/row/filter.h"

namespace rowcast {

// Records that are just rows of one table, as Pulsar's JDBC sink takes them. Each field is its option.
struct FlatConfig {
  std::string table_name;
  std::vector<std::string> key;
  std::vector<std::string> non_key;
  std::string insert_mode;
  bool deletes_on_null = false;
  bool excludes_undeclared = false;
};

struct ApplyConfig {
  InputConfig input;
  sql::CopyConfig copy;
  sql::Cadence cadence;
  std::optional<FlatConfig> flat;
  std::string dead_letter_file;
  std::string dead_letter_topic;
  Filter filter;
  bool hides_values = false;  // Some column is excluded, so a dead letter must not hold its message.
};

// Applies messages until the input ends or `stop` is set. It waits out outages of the target, and throws
// Error for a bad message.
void apply_input(const ApplyConfig& config, const std::atomic<bool>& stop);

}  // namespace rowcast
