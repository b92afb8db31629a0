#include <fcntl.h>
#include <fmt/format.h>
#include <libdeflate.h>

#include <filesystem>
#include <thread>

#include "avro_reader.h"
#include "rowcast/base/log.h"
#include "rowcast/base/read_ahead.h"
#include "rowcast/base/text.h"
#include "rowcast/io/file.h"
#include "sources.h"

namespace rowcast {
namespace {

constexpr std::size_t kReadBytes = std::size_t{256} << 10;
constexpr std::size_t kLargestMessage = std::size_t{2} << 30;

// Lines, or the records of an Avro container. A position is the count of earlier contents under this name,
// the offset after a message, and checksums of the first message and of all up to there.
class FileInput final : public Input {
 public:
  explicit FileInput(const InputConfig& config)
      : file_(config.url == "-" ? File::standard_input() : File::open(config.url, O_RDONLY)),
        stream_(config.url == "-" ? "stdin"
                                  : std::filesystem::absolute(config.url).lexically_normal().string()),
        follows_(config.follows && file_.size()),
        done_(config.last_done(stream_)),
        position_{done_ ? (*done_)[kGeneration] : 0} {}

  PopResult next(InputMessage& message, std::chrono::milliseconds wait) override {
    for (;;) {
      if (const auto value = take_message()) {
        if (done_ && is_done()) continue;
        message = {.stream = stream_, .position = position_, .place = place_, .value = value};
        return PopResult::kItem;
      }
      if (ended_ && done_ && position_[kOffset] > 0) {
        start_over();
      } else if (ended_) {
        return PopResult::kClosed;
      } else if (!fill(wait)) {
        return PopResult::kTimedOut;
      }
    }
  }

 private:
  enum { kGeneration, kOffset, kFirstSum, kSum };

  bool fill(std::chrono::milliseconds wait) {
    if (unread().size() > kLargestMessage)
      throw Error("{} has a message of more than 2 GiB, which is the limit. Check that it is the right file.",
                  stream_);
    if (follows_ && std::exchange(unread_is_stale_, false)) fetch_again();
    const auto fetch_some = [&](char* into, std::size_t most) { return fetch(into, most, wait); };
    return input_.fill(unread().size() + 1, kReadBytes, fetch_some) || ended_;
  }

  // A producer that restarts cuts off an unfinished message, and may write another in its place.
  void fetch_again() {
    input_.reset(2 * kReadBytes);
    fetched_ = static_cast<std::uint64_t>(position_[kOffset]);
    searched_ = 0;
  }

  // Returns 0 if nothing came in time, or with `ended_` set.
  std::size_t fetch(char* into, std::size_t most, std::chrono::milliseconds wait) {
    std::size_t count = copy_ && fetched_ < copied_ ? copy_->read_at(fetched_, into, most) : 0;
    if (count == 0 && file_.size()) {
      if (*file_.size() < fetched_)
        throw Error("{} has shrunk. Start again to read what it holds now.", stream_);
      count = file_.read_at(fetched_, into, most);
    } else if (count == 0) {
      if (!file_.awaits_reading(wait)) return 0;
      count = file_.read(into, most);
      if (done_) keep_copy({into, count});
    }
    fetched_ += count;
    ended_ = count == 0 && !follows_;
    if (count == 0 && follows_) {
      std::this_thread::sleep_for(wait);
      unread_is_stale_ = true;
    }
    return count;
  }

  // A pipe cannot be read again if it turns out to hold something new.
  void keep_copy(std::string_view bytes) {
    if (!copy_) copy_ = File::temporary(std::filesystem::temp_directory_path());
    copy_->write(bytes);
    copied_ += bytes.size();
  }

  bool is_done() {
    const InputPosition done = *done_;
    if (position_ == done) {
      log::info("Passed over the first {} bytes of {}, which were applied before.", done[kOffset], stream_);
      done_.reset();
    } else if (position_[kFirstSum] != done[kFirstSum] || position_[kOffset] >= done[kOffset]) {
      start_over();
    }
    return true;
  }

  void start_over() {
    position_ = {position_[kGeneration] + 1};
    done_.reset();
    fetch_again();
    sync_marker_.clear();
    ended_ = false;
  }

  [[nodiscard]] std::string_view unread() const { return as_text(input_.unread()); }

  void consume(std::size_t count) {
    position_[kSum] = libdeflate_crc32(static_cast<std::uint32_t>(position_[kSum]), unread().data(), count);
    position_[kOffset] += static_cast<std::int64_t>(count);
    input_.take(count);
    unread_is_stale_ = true;
    searched_ = 0;
  }

  std::optional<std::string_view> take_message() {
    const bool is_container =
        !sync_marker_.empty() || (position_[kOffset] == 0 && unread().starts_with("Obj\1"));
    const InputPosition before = position_;
    const std::string_view text = unread();
    const auto value = is_container ? take_record() : take_line();
    if (value && position_[kFirstSum] == 0) position_[kFirstSum] = position_[kSum] + 1;
    if (value) go_on_from_unended_line(before, text.substr(0, position_[kOffset] - before[kOffset]));
    return value;
  }

  // An earlier run may have met the file's end inside what has just been taken. That message is done if it
  // lacked only its newline.
  void go_on_from_unended_line(const InputPosition& before, std::string_view taken) {
    if (!done_) return;
    const InputPosition done = *done_;
    if (done[kOffset] <= before[kOffset] || done[kOffset] >= position_[kOffset]) return;
    const auto seen = static_cast<std::size_t>(done[kOffset] - before[kOffset]);
    if (libdeflate_crc32(static_cast<std::uint32_t>(before[kSum]), taken.data(), seen) != done[kSum]) return;
    done_ = trim(taken.substr(seen)).empty() ? std::optional(position_) : std::nullopt;
  }

  std::optional<std::string_view> take_line() {
    while (!unread().empty()) {
      const std::size_t end = unread().find('\n', searched_);
      if (end == std::string_view::npos && !ended_) break;
      std::string_view line = unread().substr(0, end);
      place_ = fmt::format("byte {}", position_[kOffset]);
      consume(std::min(line.size() + 1, unread().size()));
      line = without_byte_order_mark(line);
      if (!trim(line).empty()) return trim(line);
    }
    searched_ = unread().size();
    return std::nullopt;
  }

  // rowcast writes one record to a block.
  std::optional<std::string_view> take_record() {
    constexpr std::size_t kMarkerBytes = 16;
    try {
      if (sync_marker_.empty()) {
        AvroReader header(unread().substr(4));
        header.items([&] {
          const std::string_view name = header.counted();
          const std::string_view value = header.counted();
          if ((name == "avro.codec" && value != "null") ||
              (name == "avro.schema" && value.find("rowcast.avro") == std::string_view::npos))
            refuse();
        });
        sync_marker_ = header.fixed(kMarkerBytes);
        consume(unread().size() - header.rest().size());
      }
      if (unread().empty()) return std::nullopt;
      AvroReader block(unread());
      const std::int64_t count = block.number();
      const std::string_view record = block.counted();
      if (block.fixed(kMarkerBytes) != sync_marker_ || count != 1) refuse();
      place_ = fmt::format("byte {}", position_[kOffset]);
      consume(unread().size() - block.rest().size());
      return record;
    } catch (const DecodeError&) {
      if (!ended_) return std::nullopt;
      throw Error("{} is cut short or damaged at byte {}. Give a whole copy of it.", stream_,
                  position_[kOffset]);
    }
  }

  [[noreturn]] void refuse() const {
    throw Error("{} is damaged at byte {}, or is an Avro file that rowcast did not write.", stream_,
                position_[kOffset]);
  }

  File file_;
  std::string stream_;
  bool follows_;
  std::optional<InputPosition> done_;  // Until it is found, or known not to be there.
  InputPosition position_;
  std::string place_;
  std::string sync_marker_;

  ReadAhead input_;
  std::size_t searched_ = 0;  // Of the unread bytes, for a newline.
  std::uint64_t fetched_ = 0;
  bool unread_is_stale_ = false;  // Time may have passed since it was fetched.
  bool ended_ = false;
  std::optional<File> copy_;
  std::uint64_t copied_ = 0;
};

}  // namespace

std::unique_ptr<Input> open_file_input(const InputConfig& config) {
  return std::make_unique<FileInput>(config);
}

}  // namespace rowcast
