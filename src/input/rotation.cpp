#include "rotation.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "rowcast/base/bytes.h"

namespace rowcast::input {
namespace {

// Oldest first. Of two from one tick of the clock, the higher number is the older.
std::vector<ListedFile> files_beside(const std::filesystem::path& path) {
  std::vector<ListedFile> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored)) {
    if (auto file = ListedFile::at(entry.path()); file && entry.path() != path)
      files.push_back(std::move(*file));
  }
  std::ranges::sort(files, [](const ListedFile& a, const ListedFile& b) {
    return std::tie(a.modified, b.path) < std::tie(b.modified, a.path);
  });
  return files;
}

bool is_rotated_name(const ListedFile& file, const std::filesystem::path& path) {
  const std::string name = (file.is_packed() ? file.path.stem() : file.path.filename()).string();
  const auto has_stamp_between = [&](const std::string& head, const std::string& tail) {
    if (name.size() <= head.size() + tail.size() + 1 || !name.starts_with(head) || !name.ends_with(tail))
      return false;
    const std::string_view stamp =
        std::string_view(name).substr(head.size(), name.size() - head.size() - tail.size());
    // Before the extension, a short number more likely names another daemon's file.
    constexpr std::size_t kDateDigits = 8;
    return stamp.find_first_of(".-_") == 0 &&
           stamp.find_first_not_of(".-_:T0123456789") == std::string_view::npos &&
           (tail.empty() || stamp.size() > kDateDigits);
  };
  return has_stamp_between(path.filename().string(), "") ||
         has_stamp_between(path.stem().string(), path.extension().string());
}

}  // namespace

std::optional<ListedFile> ListedFile::at(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return ListedFile{path,
                    {status.st_dev, status.st_ino},
                    {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                    static_cast<std::uint64_t>(status.st_size)};
}

bool ListedFile::is_packed() const {
  constexpr std::string_view kExtensions[] = {".gz", ".zst", ".xz", ".bz2", ".lz4"};
  return std::ranges::count(kExtensions, path.extension().string()) > 0;
}

bool ReadPrefix::begins(const File& file) const {
  if (file.size() < size) return false;
  std::string piece(std::size_t{256} << 10, '\0');
  std::uint32_t sum = 0;
  for (std::uint64_t at = 0; at < size;) {
    const std::size_t count =
        file.read_at(at, piece.data(), std::min<std::uint64_t>(piece.size(), size - at));
    if (count == 0) return false;
    sum = libdeflate_crc32(sum, piece.data(), count);
    at += count;
  }
  return sum == checksum;
}

// It ends with the checksum and the size of what it holds.
bool ReadPrefix::is_all_of(const ListedFile& packed) const {
  std::array<char, 2 * sizeof(std::uint32_t)> end{};
  return packed.path.extension() == ".gz" && packed.size > end.size() &&
         File::open(packed.path, O_RDONLY).read_at(packed.size - end.size(), end.data(), end.size()) ==
             end.size() &&
         load<std::uint32_t>(end.data()) == checksum &&
         load<std::uint32_t>(end.data() + sizeof checksum) == static_cast<std::uint32_t>(size);
}

std::vector<ListedFile> rotated_files(const std::filesystem::path& path) {
  std::vector<ListedFile> files = files_beside(path);
  std::erase_if(files, [&](const ListedFile& file) { return !is_rotated_name(file, path); });
  return files;
}

std::optional<ListedFile> find_moved(const std::filesystem::path& path, const ReadPrefix& prefix) {
  std::vector<ListedFile> files = files_beside(path);
  std::ranges::reverse(files);
  std::stable_partition(files.begin(), files.end(),
                        [&](const ListedFile& file) { return is_rotated_name(file, path); });
  for (ListedFile& file : files) {
    if (::access(file.path.c_str(), R_OK) != 0) continue;
    if (file.is_packed() ? prefix.is_all_of(file) : prefix.begins(File::open(file.path, O_RDONLY)))
      return std::move(file);
  }
  return std::nullopt;
}

}  // namespace rowcast::input
