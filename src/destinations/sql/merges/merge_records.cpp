#include "merge_records.h"

#include "../tables/packed_record.h"
#include "rowcast/schema/quoted_name.h"
#include "rowcast/schema/table_name_json.h"

namespace rowcast::sql {

// These keys are stored in copies.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MergeRecord::Origin, shard_id, source, definition, mask)

namespace {

constexpr std::string_view kMergePrefix = "merged:";

std::string merge_entry(const TableName& target_name) {
  return std::string(kMergePrefix) + target_name.quoted();
}

}  // namespace

const MergeRecord& MergeRecords::of(const TableName& target_name) {
  if (const auto known = records_.find(target_name); known != records_.end()) return known->second;
  const std::string text = metadata_.read(merge_entry(target_name));
  MergeRecord& record = records_[target_name];
  if (text.empty()) return record;
  const nlohmann::json stored = unpacked_record(text);
  record.shape = deserialize_table(stored.at("shape").get<std::string>());
  stored.at("origins").get_to(record.origins);
  stored.at("client_ids").get_to(record.client_ids);
  stored.at("retypings").get_to(record.retypings);
  return record;
}

std::vector<TableName> MergeRecords::target_names() {
  std::vector<TableName> names;
  for (const auto& entry : metadata_.read_all(kMergePrefix)) {
    std::string_view name = std::string_view(entry.first).substr(kMergePrefix.size());
    names.push_back(take_quoted_table_name(name, ""));
  }
  return names;
}

DdlStep MergeRecords::record(const TableName& target_name, const MergeRecord& record) {
  const nlohmann::json stored = {{"shape", serialize(record.shape)},
                                 {"origins", record.origins},
                                 {"client_ids", record.client_ids},
                                 {"retypings", record.retypings}};
  return {metadata_.upsert(merge_entry(target_name), packed_record(stored)).text, target_name};
}

TargetStatement MergeRecords::lock(const TableName& target_name) {
  return metadata_.compare_and_set(merge_entry(target_name), metadata_.read(merge_entry(target_name)));
}

}  // namespace rowcast::sql
