#pragma once
#include "rowcast/destinations/sql/metadata_table.h"

namespace rowcast {

// A list of hashes in entries of the metadata table, so that it commits with the rows. It is cut into pages,
// so that a commit writes only its end.
class HashLog {
 public:
  static constexpr std::size_t kPageHashes = 1024;

  // Past `most_pages`, each new page takes the place of the oldest.
  HashLog(sql::MetadataTable& metadata, std::string name, std::uint64_t most_pages = UINT64_MAX);

  // Returns the hashes, oldest first. Call it before any change.
  [[nodiscard]] std::vector<std::uint64_t> load();
  void append(std::uint64_t hash);
  void clear();
  void save(std::vector<sql::TargetStatement>& statements);

 private:
  [[nodiscard]] std::string entry_of(std::uint64_t page) const;

  sql::MetadataTable& metadata_;
  std::string name_;
  std::uint64_t most_pages_;
  std::uint64_t count_;                           // It counts all that were ever appended.
  std::map<std::uint64_t, std::string> changed_;  // Each changed page is here in hex.
};

}  // namespace rowcast
