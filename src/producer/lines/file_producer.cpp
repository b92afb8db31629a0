#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "background_writer.h"
#include "file_tail.h"
#include "record_lines.h"
#include "rowcast/base/log.h"
#include "rowcast/producer/lines.h"
#include "rowcast/producer/message_producer.h"
#include "stream_producer.h"

namespace rowcast {
namespace {

std::shared_ptr<File> open_for_appending(const std::string& path) {
  auto file = std::make_shared<File>(File::open(path, O_RDWR | O_CREAT | O_APPEND));
  sync_parent_directory(path);
  return file;
}

// A log that goes to the same file must find it ending in a whole line.
Appender appender_of(File& file) {
  std::error_code ignored;
  const bool holds_log = std::filesystem::equivalent(file.name(), "/dev/stderr", ignored);
  return Appender(file, holds_log ? std::nullopt : file.open_direct());
}

class FileProducer final : public MessageProducer {
 public:
  FileProducer(const std::string& path, std::unique_ptr<Format> format, std::size_t memory_limit)
      : MessageProducer(std::move(format), BackgroundWriter::batch_bytes(memory_limit)),
        framing_(this->format().framing()),
        file_(open_for_appending(path)),
        appender_(appender_of(*file_)),
        writer_(memory_limit) {
    write_preamble();
  }

  void resume(std::string_view mark) override {
    const auto size = file_->size();
    if (!size) return;
    const auto start = find_mark(*file_, mark);
    const std::uint64_t end = end_of_whole_lines(*file_, framing_.terminator, start.value_or(0), *size);
    if (start) {
      if (end < *size) file_->truncate(end);
      if (end > *start) tail_.emplace(*file_, framing_.terminator, *start, end);
      return;
    }
    if (!mark.empty()) {
      log::warn(
          "{} was rotated or replaced since the last checkpoint. If rowcast crashed, the changes that it "
          "wrote after that checkpoint will repeat.",
          file_->name());
    }
    // An unfinished line that may be someone else's is ended rather than cut.
    if (end < *size) framing_.preamble.empty() ? file_->write("\n") : file_->truncate(end);
  }

  void allow_moving_mark(const std::function<void(std::string)>& move_mark) override {
    move_mark_ = move_mark;
  }

  void flush() override {
    MessageProducer::flush();
    writer_.drain();
  }

  Receipt seal(std::string_view /*checkpoint*/) override {
    flush();
    has_matched_ = false;
    const auto size = tail_ ? tail_->offset() : file_->size();
    const Span aged = take_aged_span(size.value_or(0));
    return {size ? mark_of(*file_, *size) : "", [file = file_, aged] {
              file->sync();
              file->uncache(aged.offset, aged.count);
            }};
  }

  // Lines that are still to be matched lie in the old file, so it stays until they are.
  void reopen() override {
    reopen_wanted_ = tail_.has_value();
    if (reopen_wanted_) return;
    writer_.drain();
    file_->sync();
    file_ = open_for_appending(file_->name());
    appender_ = appender_of(*file_);
    write_preamble();
  }

 private:
  struct Span {
    std::uint64_t offset;
    std::uint64_t count;
  };

  // A backlog would otherwise fill all memory with its cache, at the expense of a server beside us, and fresh
  // memory is several times slower to write than reused. Readers that follow the file keep its end.
  Span take_aged_span(std::uint64_t size) {
    constexpr std::uint64_t kStepBytes = std::uint64_t{32} << 20;
    constexpr std::uint64_t kCachedSteps = 2;
    const std::uint64_t end = (std::max(size / kStepBytes, kCachedSteps) - kCachedSteps) * kStepBytes;
    const std::uint64_t start = std::min(end, std::exchange(uncached_until_, end));
    return {start, end - start};
  }

  // Or what a crash has left out of it.
  void write_preamble() {
    std::string start(std::min<std::uint64_t>(file_->size().value_or(0), framing_.preamble.size()), '\0');
    if (!start.empty()) start.resize(file_->read_at(0, start.data(), start.size()));
    if (!framing_.preamble.starts_with(start)) {
      throw Error(
          "{} holds something other than this version's Avro records. Move it away, or give another "
          "output_file.",
          file_->name());
    }
    file_->write(std::string_view(framing_.preamble).substr(start.size()));
  }

  void deliver(MessageBatch& batch) override {
    Buffer& lines = lines_.of(batch);
    allow_for_growth(lines.size());
    std::string_view missing = lines.text();
    while (tail_ && !missing.empty()) skip_if_present(missing);
    if (missing.size() < lines.size()) lines.drop_front(lines.size() - missing.size());
    if (reopen_wanted_) reopen();
    writer_.write(appender_, lines);
  }

  void skip_if_present(std::string_view& lines) {
    const std::string_view line = lines.substr(0, lines.find(framing_.terminator));
    if (format().is_heartbeat(line)) return lines.remove_prefix(line.size() + framing_.terminator.size());
    const std::uint64_t offset = tail_->offset();
    const std::string_view present = tail_->take_line();
    if (format().is_heartbeat(present)) {
      if (!tail_->exhausted()) return;
    } else if (lines_.same_message(format(), line, present)) {
      lines.remove_prefix(line.size() + framing_.terminator.size());
      has_matched_ = true;
      if (!tail_->exhausted()) return;
    } else {
      log::warn(
          "The line at byte {} of {} does not match the change that is replayed there, so the changes from "
          "there on may repeat. A crash may have cut a snapshot's chunk short, or options that shape "
          "messages have changed.",
          offset, file_->name());
      if (!has_matched_) move_mark_to_end();
    }
    tail_.reset();
  }

  // Or after another crash, the same stale lines would hide those that are about to follow them.
  void move_mark_to_end() {
    file_->sync();
    move_mark_(mark_of(*file_, file_->size().value_or(0)));
  }

  Framing framing_;
  std::shared_ptr<File> file_;  // A receipt may still be syncing one that has been replaced.
  Appender appender_;
  std::optional<FileTail> tail_;
  bool has_matched_ = false;  // A line of the tail, since the last checkpoint.
  std::function<void(std::string)> move_mark_;
  bool reopen_wanted_ = false;
  std::uint64_t uncached_until_ = UINT64_MAX;
  RecordLines lines_;
  BackgroundWriter writer_;
};

}  // namespace

std::unique_ptr<Producer> make_file_producer(const std::string& path, std::unique_ptr<Format> format,
                                             std::size_t memory_limit) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored))
    return make_pipe_producer(path, std::move(format), memory_limit);
  return std::make_unique<FileProducer>(path, std::move(format), memory_limit);
}

}  // namespace rowcast
