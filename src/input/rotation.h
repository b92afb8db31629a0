#pragma once
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "rowcast/io/file.h"

// Finds the files that a rotation has left beside the one that is being read.
namespace rowcast::input {

// A file under the name that it has at the moment.
struct ListedFile {
  std::filesystem::path path;
  std::pair<dev_t, ino_t> id;
  std::int64_t modified = 0;  // It counts nanoseconds.
  std::uint64_t size = 0;

  // Returns nothing unless the path leads to a regular file.
  static std::optional<ListedFile> at(const std::filesystem::path& path);
  [[nodiscard]] bool is_packed() const;
};

// The bytes of a file that have been read.
struct ReadPrefix {
  std::uint64_t size = 0;
  std::uint32_t checksum = 0;

  [[nodiscard]] bool begins(const File& file) const;
  // Whether the file is a gzip archive of exactly these bytes.
  [[nodiscard]] bool is_all_of(const ListedFile& packed) const;
};

// Lists the files with a number or a date in the name, such as out.jsonl.1 or out-20240229.jsonl, oldest
// first. They are beside the file, or in the subfolder that has `member`, as with logrotate's olddir.
std::vector<ListedFile> rotated_files(const std::filesystem::path& path, const ListedFile& member = {});
// Looks both beside the file and in the subfolders.
bool has_rotated_files(const std::filesystem::path& path);
// Returns the first name that the files' numbers leave out on their way down to 1.
std::optional<std::filesystem::path> first_missing(const std::filesystem::path& path,
                                                   std::span<const ListedFile> files);
// Finds the file that begins with the prefix, or is an archive of just that. It may have any name in the same
// folder, or a rotated name in a subfolder.
std::optional<ListedFile> find_moved(const std::filesystem::path& path, const ReadPrefix& prefix);

}  // namespace rowcast::input
