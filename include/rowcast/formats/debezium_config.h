#pragma once
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/formats/name_rules.h"
#include "rowcast/schema/table.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// The debezium.* options. Each field is the property of that name.
struct DebeziumConfig {
  enum class Decimals { kPrecise, kDouble, kString };
  enum class Binaries { kBytes, kBase64, kUrlSafe, kHex };
  enum class Times { kAdaptive, kConnect, kIsoString, kMicroseconds, kNanoseconds };
  enum class Names { kNone, kAvro, kAvroUnicode };
  // The last value of these two is the default, with which a value that does not fit stops rowcast.
  enum class Unsigned { kLong, kPrecise, kChecked };
  enum class Failures { kWarn, kSkip, kFail, kStop };

  // The settings of Kafka Connect's JsonConverter, for keys or for values.
  struct Converter {
    bool schemas = true;
    bool numeric_decimals = false;
    std::optional<bool> replaces_null;

    [[nodiscard]] bool null_becomes_default() const { return replaces_null.value_or(false); }
  };
  struct KeyRule {
    NamePatterns tables;
    std::vector<Pattern> columns;
  };

  // Throws Error for a property that is malformed, or would change the output and is not built.
  static DebeziumConfig parse(std::map<std::string, std::string> properties, const NameRules& names = {});

  [[nodiscard]] bool captures(const TableName& name) const;
  [[nodiscard]] bool skips(char operation) const {
    return skipped_operations.find(operation) != std::string::npos;
  }

  std::string run_id;  // A UUID that parse() draws, so that all Formats with this config name one run.
  std::string prefix;
  std::string delimiter;
  std::string transaction_topic;  // These two are whole names.
  std::string heartbeat_topic;
  std::chrono::milliseconds heartbeat_interval{0};
  bool schema_changes = true;
  bool transaction_metadata = false;
  bool tombstones = true;
  bool skips_unchanged = false;
  bool extended_headers = true;
  bool include_query = false;
  std::string skipped_operations;

  Converter key;
  Converter value;
  Names schema_names = Names::kNone;
  Names field_names = Names::kNone;
  Decimals decimals = Decimals::kPrecise;
  Binaries binaries = Binaries::kBytes;
  Times times = Times::kAdaptive;
  Unsigned big_unsigned = Unsigned::kChecked;
  bool time_adjuster = false;
  Failures failures = Failures::kStop;

  std::optional<bool> ignores_builtin;       // If it is not given, the filter decides.
  std::vector<std::string> named_databases;  // These are the databases that the include lists spell out.
  NameLists databases;
  NameLists tables;
  ValueRules value_rules;  // The transforms apply these, and not the format.
  std::vector<KeyRule> key_columns;
  NamePatterns propagated_columns;
  NamePatterns propagated_types;
};

}  // namespace rowcast
