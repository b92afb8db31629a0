#include "file_input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <libdeflate.h>

#include <filesystem>
#include <thread>

#include "rotation.h"
#include "rowcast/base/log.h"
#include "rowcast/base/read_ahead.h"
#include "rowcast/base/text.h"
#include "rowcast/formats/avro_reader.h"
#include "rowcast/formats/json_syntax.h"
#include "rowcast/io/file.h"
#include "rowcast/io/spill_file.h"

namespace rowcast {
namespace {

constexpr std::size_t kReadBytes = std::size_t{256} << 10;
constexpr std::size_t kHeadBytes = std::size_t{16} << 10;
constexpr std::size_t kLargestMessage = std::size_t{2} << 30;

// Reads lines, or the records of an Avro container. A position is the count of earlier contents under this
// name, the offset after a message, and checksums of the first message and of all up to there. One at offset
// 0 has instead the time of the last file that was rotated before the first run.
class FileInput final : public Input {
 public:
  explicit FileInput(const InputConfig& config)
      : stream_(file_stream_name(config.url)),
        follows_(config.follows),
        skips_gaps_(config.skips_gaps),
        done_(config.last_done(stream_)),
        position_{done_ ? (*done_)[kGeneration] : 0} {
    const bool is_stdin = config.url == "-";
    const bool has_moved = !is_stdin && done_ && !std::filesystem::exists(stream_);
    if (is_stdin) {
      file_ = File::standard_input();
    } else if (!has_moved) {
      open(stream_);
    }
    follows_ &= has_moved || file_->size();
    if (done_ && (*done_)[kOffset] == 0) {
      go_on_from_mark();
    } else if (done_ && (has_moved || (listed_ && !prefix_at(*done_).begins(*file_)))) {
      find_old_file(follows_ ? Lack::kStops : Lack::kStopsIfRotated);
    } else if (!done_ && listed_) {
      mark_.emplace();
      for (const input::ListedFile& file : input::rotated_files(stream_)) {
        if (file.id != listed_->id) (*mark_)[kMarkTime] = std::max((*mark_)[kMarkTime], file.modified);
      }
    }
  }

  std::optional<InputMessage> start_mark() override {
    if (!mark_) return std::nullopt;
    return InputMessage{.stream = stream_, .position = *mark_};
  }

  PopResult next(InputMessage& message, std::chrono::milliseconds wait) override {
    for (;;) {
      if (const auto value = take_message()) {
        if (done_ && is_done()) continue;
        message = {.stream = stream_, .position = position_, .place = place_, .value = value};
        return PopResult::kItem;
      }
      if (done_ == position_) done_.reset();
      if (ended_ && done_ && position_[kOffset] > 0) {
        start_over();
      } else if (ended_ && successor_) {
        log::info("Going on in {}, after a rotation.", successor_->path.string());
        file_ = std::exchange(successor_file_, std::nullopt);
        listed_ = std::exchange(successor_, std::nullopt);
        start_over();
      } else if (ended_) {
        return PopResult::kClosed;
      } else if (!fill(wait)) {
        return PopResult::kTimedOut;
      }
    }
  }

 private:
  enum { kGeneration, kOffset, kFirstSum, kSum, kMarkTime = kFirstSum };

  // What it means if the file that was being read is nowhere to be found.
  enum class Lack { kStops, kStopsIfRotated, kWarns };

  static input::ReadPrefix prefix_at(const InputPosition& position) {
    return {static_cast<std::uint64_t>(position[kOffset]), static_cast<std::uint32_t>(position[kSum])};
  }

  void open(const std::filesystem::path& path) {
    do {
      listed_ = input::ListedFile::at(path);
      file_ = File::open(path, O_RDONLY);
    } while (listed_ && input::ListedFile::at(path).value_or(input::ListedFile{}).id != listed_->id);
  }

  // Earlier runs have applied nothing, so all that was rotated since the first is still to be read.
  void go_on_from_mark() {
    const std::int64_t time = (*done_)[kMarkTime];
    done_.reset();
    if (std::ranges::any_of(input::rotated_files(stream_),
                            [&](const input::ListedFile& file) { return file.modified > time; })) {
      file_.reset();
      listed_ = input::ListedFile{.modified = time};
    } else if (!file_) {
      open(stream_);
    }
  }

  // The name no longer leads to the bytes up to `done_`, and more may have followed them.
  void find_old_file(Lack lack) {
    const auto moved = input::find_moved(stream_, prefix_at(done_.value_or(position_)));
    if (moved && !moved->is_packed()) {
      log::info("{} has been rotated, so the rest of {} comes first.", stream_, moved->path.string());
      open(moved->path);
      rewind(position_[kGeneration]);
      return;
    }
    if (!moved) {
      const std::string cause = fmt::format(
          "{} no longer holds what was read up to byte {}, and no file beside it does, so whatever followed "
          "that is missing.",
          stream_, done_.value_or(position_)[kOffset]);
      if (!skips_gaps_ &&
          (lack == Lack::kStops || (lack == Lack::kStopsIfRotated && input::has_rotated_files(stream_))))
        throw Error(
            "{} Put the rotated file back into that folder, unpacked, or start with --skip to go on without "
            "it.",
            cause);
      log::warn("{} Going on from the start of what it holds now.", cause);
      open(stream_);
    } else {
      file_.reset();
      listed_ = moved;
    }
    start_over();
  }

  // Lists the files that were rotated after the one being read. It looks several times, because the numbers
  // have a gap for a moment while logrotate shifts them.
  std::vector<input::ListedFile> unread_rotated_files() {
    constexpr int kMostLooks = 10;
    for (int look = 1;; ++look) {
      const std::vector<input::ListedFile> rotated = input::rotated_files(stream_, *listed_);
      auto first = std::ranges::find(rotated, listed_->id, &input::ListedFile::id);
      const bool is_among_them = first != rotated.end();
      if (is_among_them) {
        listed_ = *first;
      } else {
        first = std::find_if(rotated.rbegin(), rotated.rend(), [&](const input::ListedFile& file) {
                  return file.modified <= listed_->modified;
                }).base();
      }
      const auto missing = input::first_missing(stream_, {first, rotated.end()});
      if (!missing || skips_gaps_) return {is_among_them ? first + 1 : first, rotated.end()};
      if (look == kMostLooks) {
        throw Error(
            "{} is missing, and may hold messages that come before those of {}. Put it back, or start with "
            "--skip to go on without it.",
            missing->string(), stream_);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }

  // The writer has left a file once a later one has content. Returns whether there is one.
  bool find_successor() {
    if (successor_ || !listed_) return successor_.has_value();
    const auto current = input::ListedFile::at(stream_);
    if (current && current->id == listed_->id) {
      listed_ = current;
      return false;
    }
    const std::vector<input::ListedFile> rotated = unread_rotated_files();
    const auto later = std::find_if(rotated.begin(), rotated.end(), [&](const input::ListedFile& file) {
      if (!file.is_packed()) return file.size > 0;
      if (skips_gaps_ || prefix_at(position_).is_all_of(file) || input::ReadPrefix{}.is_all_of(file))
        return false;
      throw Error(
          "{} may hold messages that come before those of {}. Unpack it, or start with --skip to go on "
          "without it.",
          file.path.string(), stream_);
    });
    const auto next = later != rotated.end() ? *later : current;
    if (!next || next->size == 0) return false;
    File file = File::open(next->path, O_RDONLY);
    // A rotation in the meantime may have put another file in between.
    const auto is_still_there = [](const input::ListedFile& each) {
      return input::ListedFile::at(each.path).value_or(input::ListedFile{}).id == each.id;
    };
    if (!is_still_there(*next) || (current && !is_still_there(*current))) return find_successor();
    successor_file_ = std::move(file);
    successor_ = next;
    return true;
  }

  // Whether the file has been emptied in place, as copytruncate does, even if it has grown again since.
  [[nodiscard]] bool was_emptied() const {
    if (!file_ || !listed_) return false;
    std::string now(std::min<std::size_t>(head_.size(), position_[kOffset]), '\0');
    return file_->size() < static_cast<std::uint64_t>(position_[kOffset]) ||
           file_->read_at(0, now.data(), now.size()) < now.size() || !head_.starts_with(now);
  }

  bool fill(std::chrono::milliseconds wait) {
    if (unread().size() > kLargestMessage)
      throw Error("{} has a message of more than 2 GiB, which is the limit. Check that it is the right file.",
                  stream_);
    if (follows_ && std::exchange(unread_is_stale_, false)) fetch_again();
    const auto fetch_some = [&](char* into, std::size_t most) { return fetch(into, most, wait); };
    const bool was_at_end = std::exchange(is_at_end_, false);
    const bool has_more = input_.fill(unread().size() + 1, kReadBytes, fetch_some);
    if (!was_emptied()) return has_more || ended_;
    if (!done_) done_ = position_;
    find_old_file(was_at_end ? Lack::kWarns : Lack::kStops);
    return true;
  }

  // A producer that restarts cuts off an unfinished message, and may write another in its place.
  void fetch_again() {
    input_.reset(2 * kReadBytes);
    fetched_ = static_cast<std::uint64_t>(position_[kOffset]);
    head_.resize(std::min<std::size_t>(head_.size(), fetched_));
    searched_ = 0;
  }

  // Returns 0 if nothing came in time, or with `ended_` set.
  std::size_t fetch(char* into, std::size_t most, std::chrono::milliseconds wait) {
    std::size_t count = pipe_copy_.read_some_at(fetched_, into, most);
    // Only an end that is met after the successor was found is the last.
    const bool is_last_read = successor_.has_value();
    if (count == 0 && file_ && file_->size()) {
      count = file_->read_at(fetched_, into, most);
    } else if (count == 0 && file_) {
      if (!file_->awaits_reading(wait)) return 0;
      count = file_->read(into, most);
      // A pipe cannot be read again if it turns out to hold something new.
      if (done_) pipe_copy_.append({into, count});
    }
    if (fetched_ == head_.size()) head_.append(into, std::min(count, kHeadBytes - head_.size()));
    fetched_ += count;
    if (count > 0) return count;
    if (!is_last_read && find_successor()) return fetch(into, most, wait);
    is_at_end_ = true;
    ended_ = is_last_read || !follows_;
    if (!ended_) {
      std::this_thread::sleep_for(wait);
      unread_is_stale_ = true;
    }
    return count;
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
    done_.reset();
    rewind(position_[kGeneration] + 1);
  }

  void rewind(std::int64_t generation) {
    position_ = {generation};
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
      if (std::string_view rest = line;
          end == std::string_view::npos && successor_ && !done_ && take_json_value(rest).empty()) {
        log::warn("A rotated file ends in a torn line at {}, which its producer writes again after a crash.",
                  place_);
      } else if (!trim(line).empty()) {
        return trim(line);
      }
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

  std::string stream_;
  bool follows_;
  bool skips_gaps_;
  std::optional<File> file_;                 // It is empty if the file was read and then packed.
  std::optional<input::ListedFile> listed_;  // It is empty for a pipe.
  std::optional<File> successor_file_;
  std::optional<input::ListedFile> successor_;
  std::string head_;                   // The first bytes that were fetched.
  bool is_at_end_ = false;             // The last fetch met the end.
  std::optional<InputPosition> done_;  // Reading skips to here, if the file still has it.
  std::optional<InputPosition> mark_;
  InputPosition position_;
  std::string place_;
  std::string sync_marker_;

  ReadAhead input_;
  std::size_t searched_ = 0;  // This many unread bytes have no newline.
  std::uint64_t fetched_ = 0;
  bool unread_is_stale_ = false;  // Time may have passed since it was fetched.
  bool ended_ = false;
  SpillFile pipe_copy_;
};

}  // namespace

std::unique_ptr<Input> open_file_input(const InputConfig& config) {
  return std::make_unique<FileInput>(config);
}

}  // namespace rowcast
