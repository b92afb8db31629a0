#include "fingerprint.h"

#include "../json_fingerprint.h"

namespace rowcast::debezium {
namespace {

struct SplitValue {
  std::string_view schema;
  JsonMembers payload;  // It is empty for bytes that this format cannot have written.
};

SplitValue split_value(std::string_view value) {
  SplitValue split;
  if (!split_json_object(value, split.payload)) return {};
  const std::string_view wrapped = find_member(split.payload, "payload");
  if (wrapped.empty()) return split;
  split.schema = find_member(split.payload, "schema");
  return split_json_object(wrapped, split.payload) ? split : SplitValue();
}

}  // namespace

std::string fingerprint(std::string_view value) {
  auto [schema, payload] = split_value(value);
  if (find_member(payload, "ts_ms").empty()) return std::string(value);
  JsonMembers source;
  const std::string_view source_text = find_member(payload, "source");
  if (!source_text.empty() && !split_json_object(source_text, source)) return std::string(value);
  // The time of a snapshot's message is when it was read, and its mark says where in the snapshot that was.
  const std::string_view mark = find_member(source, "snapshot");
  if (mark != R"("false")" && mark != "null") remove_members(source, {"ts_ms", "ts_us", "ts_ns"});
  remove_members(source, {"snapshot", "server_id", "file", "pos", "row", "thread", "query"});
  remove_members(payload, {"source", "ts_ms", "ts_us", "ts_ns"});
  std::string result(kFingerprintStart);
  result.append(schema);
  append_members(payload, result);
  append_members(source, result);
  return result;
}

LineKind kind_of(std::string_view value) {
  const JsonMembers payload = split_value(value).payload;
  if (payload.size() == 1 && !find_member(payload, "ts_ms").empty()) return LineKind::kHeartbeat;
  return find_member(payload, "op") == R"("r")" ? LineKind::kSnapshotRow : LineKind::kChange;
}

}  // namespace rowcast::debezium
