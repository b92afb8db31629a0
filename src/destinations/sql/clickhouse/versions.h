#pragma once
#include <map>

#include "../rows/row_versions.h"
#include "rowcast/destinations/sql/metadata_table.h"

namespace rowcast::sql {

// ReplacingMergeTree keeps the row with the highest version for each key, and a delete is a row with a mark.
constexpr const char* kVersionColumn = "_version";
constexpr const char* kDeletedColumn = "_deleted";

// A change takes two values of the version column: one to end the old row, and one for the new row.
constexpr std::uint64_t old_row_version(std::uint64_t change) { return 2 * change; }
constexpr std::uint64_t new_row_version(std::uint64_t change) { return 2 * change + 1; }
constexpr std::uint64_t change_version(std::uint64_t stored) { return stored / 2; }

// A log has no room for as many new versions as one statement may delete rows. Each entry that it deletes is
// cancelled by its mirror image, whose version is the entry's with this bit.
constexpr std::uint64_t kMirrorBit = std::uint64_t{1} << 62;
constexpr const char* kUnmirroredVersion = "bitAnd(_version, 0x3FFFFFFFFFFFFFFF)";

// For each table, the metadata table holds the series that last wrote it, and that series' offset.
class ClickhouseVersions final : public RowVersions {
 public:
  ClickhouseVersions(TargetSession& session, MetadataTable& metadata)
      : session_(session), metadata_(metadata) {}

  void continue_series(const std::string& name) override { series_ = name; }
  void continue_from_checkpoint(const std::string& client_id, const std::string& checkpoint_entry) override;
  [[nodiscard]] std::string series() const override { return series_; }
  std::uint64_t offset_for(const TargetTable& target, std::uint64_t number, std::uint64_t generation,
                           Batch& pending) override;
  [[nodiscard]] std::vector<TargetStatement> forget(const TableName& target_name) override {
    return {metadata_.upsert(entry_of(target_name), "")};
  }

 private:
  static std::string entry_of(const TableName& target_name) { return "versions:" + target_name.quoted(); }

  TargetSession& session_;
  MetadataTable& metadata_;
  std::string series_;
  std::map<TableName, std::uint64_t> offsets_;
  std::uint64_t generation_ = 0;  // The offsets were found for this generation of the definitions.
};

}  // namespace rowcast::sql
