#include <fmt/format.h>
#include <openssl/evp.h>

#include <functional>
#include <regex>

#include "../random_bytes.h"
#include "../topic.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/formats/debezium_config.h"

namespace rowcast {
namespace {

using Config = DebeziumConfig;

// Each property is taken once, so that those that are left can be reported.
class DebeziumProperties {
 public:
  explicit DebeziumProperties(std::map<std::string, std::string> given) : left_(std::move(given)) {}

  std::optional<std::string> take(const std::string& name) {
    auto node = left_.extract(name);
    return node ? std::optional(std::string(trim(node.mapped()))) : std::nullopt;
  }

  // The index of the value among `choices`, which have | between them.
  template <typename Result>
  Result choice(const std::string& name, std::string_view choices, Result otherwise = {}) {
    const auto value = take(name);
    if (!value) return otherwise;
    const auto names = split_list(choices, '|');
    const auto found = std::ranges::find(names, to_ascii_lower(*value));
    if (found == names.end()) throw Error("debezium.{} must be one of {}.", name, fmt::join(names, ", "));
    return static_cast<Result>(found - names.begin());
  }

  bool flag(const std::string& name, bool otherwise) { return choice(name, "false|true", otherwise); }

  std::optional<bool> optional_flag(const std::string& name, std::optional<bool> otherwise = std::nullopt) {
    return left_.contains(name) ? std::optional(flag(name, false)) : otherwise;
  }

  // The databases that the entries of the include lists spell out.
  [[nodiscard]] std::vector<std::string> named_databases() const {
    std::vector<std::string> names;
    for (const auto& [property, form] :
         {std::pair("database.include.list", R"(([\w-]+))"),
          std::pair("table.include.list", R"(([\w-]+)(\\.|\[\.\]|\.(?![*+?{])).*)")}) {
      const auto list = left_.find(property);
      if (list == left_.end()) continue;
      const std::regex regex(form);
      for (const std::string_view entry : split_list(list->second, ',')) {
        std::match_results<std::string_view::iterator> parts;
        if (entry.size() <= 1000 && std::regex_match(entry.begin(), entry.end(), parts, regex))
          names.push_back(parts[1]);
      }
    }
    return names;
  }

  NamePatterns patterns(const std::string& name) { return patterns_in(name, take(name).value_or("")); }

  NameLists lists(const std::string& kind) {
    NameLists lists{patterns(kind + ".include.list"), patterns(kind + ".exclude.list")};
    if (lists.include->any_of.empty()) lists.include.reset();
    if (lists.include && !lists.exclude.any_of.empty()) {
      throw Error("debezium.{0}.include.list and debezium.{0}.exclude.list rule each other out. Keep one.",
                  kind);
    }
    return lists;
  }

  Config::Converter converter(const std::string& prefix, const Config::Converter& otherwise) {
    return {flag(prefix + "schemas.enable", otherwise.schemas),
            choice(prefix + "decimal.format", "base64|numeric", otherwise.numeric_decimals),
            optional_flag(prefix + "replace.null.with.default", otherwise.replaces_null)};
  }

  // Calls `add` for each property whose name holds settings of its own.
  void family(const char* form, const std::function<void(const std::smatch&, NamePatterns)>& add) {
    const std::regex regex(form);
    std::erase_if(left_, [&](const auto& property) {
      std::smatch parts;
      if (property.first.size() > 1000 || !std::regex_match(property.first, parts, regex)) return false;
      add(parts, patterns_in(without_salt(property.first), property.second));
      return true;
    });
  }

  void report_the_rest() const {
    constexpr std::string_view kOfDebeziumItself[] = {"name",
                                                      "connector.class",
                                                      "tasks.max",
                                                      "database.hostname",
                                                      "database.port",
                                                      "database.user",
                                                      "database.password",
                                                      "database.server.id",
                                                      "database.ssl.",
                                                      "database.allowpublickeyretrieval",
                                                      "database.connectiontimezone",
                                                      "schema.history.internal",
                                                      "offset.",
                                                      "max.batch.size",
                                                      "max.queue.",
                                                      "poll.interval.ms",
                                                      "connect.",
                                                      "snapshot.locking.mode",
                                                      "snapshot.lock.timeout.ms",
                                                      "snapshot.fetch.size",
                                                      "snapshot.max.threads",
                                                      "incremental.snapshot.",
                                                      "errors.",
                                                      "binlog.buffer.size",
                                                      "read.only"};
    for (const auto& property : left_) {
      const std::string& name = property.first;
      if (std::ranges::any_of(kOfDebeziumItself,
                              [&](std::string_view start) { return name.starts_with(start); })) {
        log::warn(
            "debezium.{} has no effect: rowcast's own options say how to connect, buffer and keep state.",
            name);
        continue;
      }
      throw Error("debezium.{} is not supported by this version of rowcast, and may change the output. {}",
                  without_salt(name),
                  name == "snapshot.mode" ? "Use snapshot=initial or snapshot=never."
                                          : "Check its spelling, or remove it.");
    }
  }

  // A comma ends a regex unless it is escaped or inside brackets.
  static NamePatterns patterns_in(const std::string& name, std::string_view list) {
    NamePatterns patterns;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at <= list.size(); ++at) {
      const char c = at < list.size() ? list[at] : ',';
      if (c == '\\' && at + 1 < list.size()) ++at;
      depth += int{c == '(' || c == '[' || c == '{'} - int{c == ')' || c == ']' || c == '}'};
      if (c != ',' || (depth > 0 && at < list.size())) continue;
      const std::string_view source = trim(list.substr(start, at - start));
      start = at + 1;
      try {
        if (!source.empty())
          patterns.any_of.push_back(Pattern::regex(fmt::format("(?i){}", source), Pattern::Scope::kWhole));
      } catch (const Error& failure) {
        throw Error("debezium.{} has a bad regex: {}", name, failure.what());
      }
    }
    return patterns;
  }

 private:
  static std::string without_salt(const std::string& name) { return name.substr(0, name.find(".salt")); }

  std::map<std::string, std::string> left_;
};

void read_topics(DebeziumProperties& given, const NameRules& names, Config& config) {
  config.prefix = given.take("topic.prefix").value_or("rowcast");
  config.delimiter = given.take("topic.delimiter").value_or(".");
  config.transaction_topic =
      config.prefix + config.delimiter + given.take("topic.transaction").value_or("transaction");
  config.heartbeat_topic = given.take("topic.heartbeat.prefix").value_or("__debezium-heartbeat") +
                           config.delimiter + config.prefix;
  config.heartbeat_topic = given.take("topic.heartbeat.name").value_or(config.heartbeat_topic);
  for (const std::string& topic : {config.prefix, config.transaction_topic, config.heartbeat_topic}) {
    if (topic_named(topic, names) == topic) continue;
    throw Error(
        "\"{}\" cannot name a topic. Use letters, digits, dots, underscores and dashes in debezium.topic.*.",
        topic);
  }
  const auto interval = parse_integer<std::uint32_t>(given.take("heartbeat.interval.ms").value_or("0"));
  if (!interval) throw Error("debezium.heartbeat.interval.ms must be a number of milliseconds.");
  config.heartbeat_interval = std::chrono::milliseconds(*interval);
}

void read_messages(DebeziumProperties& given, Config& config) {
  config.schema_changes = given.flag("include.schema.changes", true);
  config.transaction_metadata = given.flag("provide.transaction.metadata", false);
  config.tombstones = given.flag("tombstones.on.delete", true);
  config.skips_unchanged = given.flag("skip.messages.without.change", false);
  config.extended_headers = given.flag("extended.headers.enabled", true);
  config.include_query = given.flag("include.query", false);
  const std::string skipped = to_ascii_lower(given.take("skipped.operations").value_or("none"));
  for (const std::string_view operation : split_list(skipped, ',')) {
    if (operation == "none") continue;
    if (operation.size() != 1 || operation.find_first_of("cudt") != 0)
      throw Error("debezium.skipped.operations takes c, u, d and t, or none.");
    config.skipped_operations += operation;
  }
  const Config::Converter both = given.converter("", given.converter("converter.", {}));
  config.key = given.converter("key.converter.", both);
  config.value = given.converter("value.converter.", both);
  given.choice<int>("key.converter", "org.apache.kafka.connect.json.jsonconverter");
  given.choice<int>("value.converter", "org.apache.kafka.connect.json.jsonconverter");
}

void read_types(DebeziumProperties& given, Config& config) {
  config.schema_names = given.choice<Config::Names>("schema.name.adjustment.mode", "none|avro|avro_unicode");
  config.field_names = given.choice<Config::Names>("field.name.adjustment.mode", "none|avro|avro_unicode");
  config.decimals = given.choice<Config::Decimals>("decimal.handling.mode", "precise|double|string");
  config.binaries =
      given.choice<Config::Binaries>("binary.handling.mode", "bytes|base64|base64-url-safe|hex");
  config.times = given.choice<Config::Times>(
      "time.precision.mode", "adaptive_time_microseconds|connect|isostring|microseconds|nanoseconds");
  config.big_unsigned =
      given.choice("bigint.unsigned.handling.mode", "long|precise", Config::Unsigned::kChecked);
  config.time_adjuster = given.flag("enable.time.adjuster", false);
  config.failures =
      given.choice("event.converting.failure.handling.mode", "warn|skip|fail", Config::Failures::kStop);
}

void read_columns(DebeziumProperties& given, Config& config) {
  config.ignores_builtin = given.optional_flag("table.ignore.builtin");
  config.named_databases = given.named_databases();
  config.databases = given.lists("database");
  config.tables = given.lists("table");
  config.value_rules.columns = given.lists("column");
  const std::string keys = given.take("message.key.columns").value_or("");
  for (const std::string_view rule : split_list(keys, ';')) {
    const std::size_t colon = rule.rfind(':');
    if (colon == std::string_view::npos)
      throw Error("debezium.message.key.columns has the form db.table:column,column;db.other:column.");
    config.key_columns.push_back(
        {DebeziumProperties::patterns_in("message.key.columns", rule.substr(0, colon)),
         DebeziumProperties::patterns_in("message.key.columns", rule.substr(colon + 1)).any_of});
  }
  given.family(R"(column\.(truncate\.to|mask\.with)\.(\d{1,6})\.chars)", [&](const std::smatch& parts,
                                                                             NamePatterns columns) {
    const Mask::Kind kind = parts[1] == "mask.with" ? Mask::Kind::kAsterisks : Mask::Kind::kTruncate;
    config.value_rules.masks.push_back({std::move(columns), {kind, std::stoul(parts[2])}});
  });
  given.family(R"(column\.mask\.hash\.(v2\.)?([^.]+)\.with\.salt\.(.+))", [&](const std::smatch& parts,
                                                                              NamePatterns columns) {
    if (EVP_get_digestbyname(parts.str(2).c_str()) == nullptr) {
      throw Error("debezium.column.mask.hash names the unknown algorithm {}. Use one such as SHA-256.",
                  parts.str(2));
    }
    config.value_rules.masks.push_back(
        {std::move(columns),
         {.kind = Mask::Kind::kSaltedHash,
          .algorithm = parts[2],
          .salt = parts[3],
          .hash_input = parts[1].matched ? Mask::HashInput::kUtf8 : Mask::HashInput::kJavaSerialization}});
  });
  config.propagated_columns = given.patterns("column.propagate.source.type");
  config.propagated_types = given.patterns("datatype.propagate.source.type");
}

}  // namespace

DebeziumConfig DebeziumConfig::parse(std::map<std::string, std::string> properties, const NameRules& names) {
  DebeziumProperties given(std::move(properties));
  DebeziumConfig config;
  Buffer run_id;
  append_random_uuid(run_id);
  config.run_id = run_id.text();
  read_topics(given, names, config);
  read_messages(given, config);
  read_types(given, config);
  read_columns(given, config);
  given.report_the_rest();
  return config;
}

bool DebeziumConfig::captures(const TableName& name) const {
  if ((ignores_builtin.value_or(false) && is_server_database(name.database)) ||
      !databases.admit(name.database))
    return false;
  return name.table.empty() || tables.admit(name.database + '.' + name.table);
}

}  // namespace rowcast
