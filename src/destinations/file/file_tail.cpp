#include "file_tail.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{64} << 10;

// The file's bytes just before `end`, as many as fit `block` and lie above `floor`.
std::string_view read_before(const File& file, std::uint64_t floor, std::uint64_t end,
                             std::span<char> block) {
  const std::size_t count = std::min<std::uint64_t>(block.size(), end - floor);
  return {block.data(), file.read_at(end - count, block.data(), count)};
}

}  // namespace

std::string mark_of(const File& file, std::uint64_t size) {
  std::array<char, 1024> block{};
  const std::string_view last = read_before(file, 0, size, block);
  return fmt::format("{}:{:08x}", size, libdeflate_crc32(0, last.data(), last.size()));
}

std::optional<std::uint64_t> find_mark(const File& file, std::string_view mark) {
  const auto size = parse_integer<std::uint64_t>(mark.substr(0, mark.find(':')));
  return size && *size <= file.size() && mark_of(file, *size) == mark ? size : std::nullopt;
}

std::uint64_t end_of_whole_lines(const File& file, std::string_view terminator, std::uint64_t floor,
                                 std::uint64_t size) {
  std::vector<char> block(kBlockBytes);
  while (size >= floor + terminator.size()) {
    const std::size_t found = read_before(file, floor, size, block).rfind(terminator);
    size -= std::min<std::uint64_t>(block.size(), size - floor);
    if (found != std::string_view::npos) return size + found + terminator.size();
    size += terminator.size() - 1;
  }
  return floor;
}

std::string_view FileTail::take_line() {
  const auto unread = [this] { return as_text(input_.unread()); };
  std::size_t size = unread().find(terminator_);
  while (size == std::string_view::npos) {
    const std::size_t searched = unread().size();
    const auto fetch = [&](char* into, std::size_t most) {
      const std::size_t got = file_.read_at(offset_ + searched, into, most);
      return got > 0 ? got : terminator_.copy(into, most);  // Someone has shortened the file meanwhile.
    };
    (void)input_.fill(searched + 1, kBlockBytes, fetch);  // It never finds an end.
    size = unread().find(terminator_, searched - std::min(searched, terminator_.size()));
  }
  offset_ += size + terminator_.size();
  return as_text(input_.take(size + terminator_.size()).first(size));
}

}  // namespace rowcast
