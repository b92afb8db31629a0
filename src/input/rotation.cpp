#include "rotation.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ratio>

#include "rowcast/base/bytes.h"
#include "rowcast/base/text.h"

namespace rowcast::input {
namespace {

constexpr std::size_t kDateDigits = 8;

// A gzip file ends with the checksum and the size of what it holds, the latter in 32 bits.
std::optional<ReadPrefix> content_of(const ListedFile& packed) {
  std::array<char, 2 * sizeof(std::uint32_t)> end{};
  if (packed.path.extension() != ".gz" || packed.size <= end.size() ||
      ::access(packed.path.c_str(), R_OK) != 0 ||
      File::open(packed.path, O_RDONLY).read_at(packed.size - end.size(), end.data(), end.size()) !=
          end.size())
    return std::nullopt;
  return ReadPrefix{load<std::uint32_t>(end.data() + sizeof(std::uint32_t)), load<std::uint32_t>(end.data())};
}

bool is_unpacked_too(const ListedFile& file) {
  const auto plain =
      file.is_packed() ? ListedFile::at(file.path.parent_path() / file.path.stem()) : std::nullopt;
  if (!plain) return false;
  const auto content = content_of(file);
  return !content || content->size == static_cast<std::uint32_t>(plain->size);
}

// Lists the files by their times, oldest first.
std::vector<ListedFile> files_in(const std::filesystem::path& folder, const std::filesystem::path& except) {
  std::vector<ListedFile> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (auto file = ListedFile::at(entry.path()); file && entry.path() != except && !is_unpacked_too(*file))
      files.push_back(std::move(*file));
  }
  std::ranges::sort(files, [](const ListedFile& a, const ListedFile& b) {
    return std::tie(a.modified, b.path) < std::tie(b.modified, a.path);
  });
  return files;
}

// Returns what a rotation has added to the name after its separator, or nothing for an unrelated file.
std::string stamp_of(const ListedFile& file, const std::filesystem::path& path) {
  const std::string name = (file.is_packed() ? file.path.stem() : file.path.filename()).string();
  const auto between = [&](const std::string& head, const std::string& tail) -> std::string {
    if (name.size() <= head.size() + tail.size() + 1 || !name.starts_with(head) || !name.ends_with(tail))
      return "";
    const std::string stamp = name.substr(head.size(), name.size() - head.size() - tail.size());
    // Before the extension, a short number more likely names another daemon's file.
    const bool is_stamp = stamp.find_first_of(".-_") == 0 &&
                          stamp.find_first_not_of(".-_:T0123456789") == std::string::npos &&
                          (tail.empty() || stamp.size() > kDateDigits);
    return is_stamp ? stamp.substr(1) : "";
  };
  const std::string last = between(path.filename().string(), "");
  return last.empty() ? between(path.stem().string(), path.extension().string()) : last;
}

// Reads the number in a name such as out.jsonl.2. A higher number marks an older file.
std::optional<int> number_of(const ListedFile& file, const std::filesystem::path& path) {
  constexpr std::size_t kMostDigits = 5;
  const std::string stamp = stamp_of(file, path);
  return stamp.size() <= kMostDigits ? parse_integer<int>(stamp) : std::nullopt;
}

// Reads the numbers of a date that starts with its year, or the seconds since 1970.
std::optional<std::vector<std::uint64_t>> date_of(const ListedFile& file, const std::filesystem::path& path) {
  constexpr std::size_t kYearDigits = 4;
  std::string stamp = stamp_of(file, path);
  std::ranges::replace_if(
      stamp, [](char c) { return c < '0' || c > '9'; }, ' ');
  const std::vector<std::string_view> parts = split_list(stamp, ' ');
  if (stamp.size() < kDateDigits || parts.empty() || parts[0].size() < kYearDigits) return std::nullopt;
  // Eight digits can also start with the day or the month.
  if (parts[0].size() == kDateDigits && (!stamp.starts_with("20") || parts[0].substr(kYearDigits, 2) > "12"))
    return std::nullopt;
  std::vector<std::uint64_t> numbers;
  numbers.reserve(parts.size());
  for (const std::string_view part : parts) numbers.push_back(parse_integer<std::uint64_t>(part).value_or(0));
  return numbers;
}

// Sorts the files that have a key among themselves, and leaves the others in their places.
template <typename Order, typename Key>
void sort_among_themselves(std::vector<ListedFile>& files, Order order, const Key& key_of) {
  std::vector<ListedFile> keyed;
  std::ranges::copy_if(files, std::back_inserter(keyed),
                       [&](const ListedFile& file) { return key_of(file).has_value(); });
  std::ranges::stable_sort(keyed, order, key_of);
  auto next = keyed.begin();
  for (ListedFile& file : files) {
    if (key_of(file)) file = *next++;
  }
}

// Unpacking or copying changes a file's time, so that counts only where names tell nothing.
std::vector<ListedFile> rotated_in(const std::filesystem::path& folder, const std::filesystem::path& path) {
  std::vector<ListedFile> files = files_in(folder, path);
  std::erase_if(files, [&](const ListedFile& file) { return stamp_of(file, path).empty(); });
  sort_among_themselves(files, std::greater(), [&](const ListedFile& file) { return number_of(file, path); });
  sort_among_themselves(files, std::less(), [&](const ListedFile& file) { return date_of(file, path); });
  return files;
}

// Lists the file's own folder, and then the subfolders. A subfolder that has a file of the same name is
// another daemon's.
std::vector<std::filesystem::path> folders_of(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> folders = {path.parent_path()};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored)) {
    if (entry.is_directory(ignored) && !ListedFile::at(entry.path() / path.filename()))
      folders.push_back(entry.path());
  }
  return folders;
}

}  // namespace

std::optional<ListedFile> ListedFile::at(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return ListedFile{path,
                    {status.st_dev, status.st_ino},
                    status.st_mtim.tv_sec * std::nano::den + status.st_mtim.tv_nsec,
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

bool ReadPrefix::is_all_of(const ListedFile& packed) const {
  const auto content = content_of(packed);
  return content && content->checksum == checksum && content->size == static_cast<std::uint32_t>(size);
}

std::vector<ListedFile> rotated_files(const std::filesystem::path& path, const ListedFile& member) {
  for (const std::filesystem::path& folder : folders_of(path)) {
    std::vector<ListedFile> files = rotated_in(folder, path);
    if (member.path.empty() || std::ranges::count(files, member.id, &ListedFile::id) > 0) return files;
  }
  return rotated_in(path.parent_path(), path);
}

bool has_rotated_files(const std::filesystem::path& path) {
  return std::ranges::any_of(folders_of(path),
                             [&](const auto& folder) { return !rotated_in(folder, path).empty(); });
}

std::optional<std::filesystem::path> first_missing(const std::filesystem::path& path,
                                                   std::span<const ListedFile> files) {
  int due = 0;
  for (const ListedFile& file : files) {
    const auto number = number_of(file, path);
    if (!number) continue;
    if (*number < due) break;
    due = *number - 1;
  }
  if (due <= 0) return std::nullopt;
  return files.front().path.parent_path() / (path.filename().string() + '.' + std::to_string(due));
}

std::optional<ListedFile> find_moved(const std::filesystem::path& path, const ReadPrefix& prefix) {
  std::vector<ListedFile> files;
  for (const std::filesystem::path& folder : folders_of(path)) {
    const std::vector<ListedFile> rotated = rotated_in(folder, path);
    files.insert(files.end(), rotated.rbegin(), rotated.rend());
  }
  const std::vector<ListedFile> beside = files_in(path.parent_path(), path);
  std::copy_if(beside.rbegin(), beside.rend(), std::back_inserter(files),
               [&](const ListedFile& file) { return stamp_of(file, path).empty(); });
  for (ListedFile& file : files) {
    if (::access(file.path.c_str(), R_OK) != 0) continue;
    if (file.is_packed() ? prefix.is_all_of(file) : prefix.begins(File::open(file.path, O_RDONLY)))
      return std::move(file);
  }
  return std::nullopt;
}

}  // namespace rowcast::input
