#pragma once
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "rowcast/io/file.h"

// Finds the files that a rotation has left beside the one that is being read.
namespace rowcast::input {

// A file under the name that it has at the moment.
struct ListedFile {
  std::filesystem::path path;
  std::pair<dev_t, ino_t> id;
  std::pair<std::int64_t, std::int64_t> modified;
  std::uint64_t size = 0;

  // Empty unless it is a regular file.
  static std::optional<ListedFile> at(const std::filesystem::path& path);
  [[nodiscard]] bool is_packed() const;
};

// The bytes of a file that have been read.
struct ReadPrefix {
  std::uint64_t size = 0;
  std::uint32_t checksum = 0;

  [[nodiscard]] bool begins(const File& file) const;
  // Whether gzip has packed those and no more.
  [[nodiscard]] bool is_all_of(const ListedFile& packed) const;
};

// Those with a number or a date in the name, as out.jsonl.1 or out-20240229.jsonl, oldest first.
std::vector<ListedFile> rotated_files(const std::filesystem::path& path);
// The one in the same folder, under whatever name, that begins with the prefix or has packed just that.
std::optional<ListedFile> find_moved(const std::filesystem::path& path, const ReadPrefix& prefix);

}  // namespace rowcast::input
