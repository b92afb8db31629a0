#include "rowcast/destinations/file/file_producer.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "background_writer.h"
#include "file_tail.h"
#include "record_lines.h"
#include "rowcast/base/log.h"
#include "rowcast/delivery/message_producer.h"
#include "stream_producer.h"

namespace rowcast {
namespace {

std::shared_ptr<File> open_for_appending(const std::string& path) {
  auto file = std::make_shared<File>(File::open(path, O_RDWR | O_CREAT | O_APPEND));
  sync_parent_directory(path);
  return file;
}

class FileProducer final : public MessageProducer {
 public:
  FileProducer(const std::string& path, std::unique_ptr<Format> format, std::size_t memory_limit)
      : MessageProducer(std::move(format), BackgroundWriter::batch_bytes(memory_limit)),
        framing_(this->format().framing()),
        file_(open_for_appending(path)),
        was_nameless_(file_->is_deleted()),
        writer_(memory_limit) {
    write_preamble();
  }

  void resume(std::string_view mark) override {
    const auto size = file_->size();
    if (!size) return;
    const auto start = find_mark(*file_, mark);
    if (start) {
      const std::uint64_t end = end_of_whole_lines(*file_, framing_.terminator, *start, *size);
      sealed_size_ = *start;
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
    end_last_line();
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
    follow_path();
    if (file_->is_deleted() && !was_nameless_) fail_as_deleted(*file_);  // Such as behind /dev/stdout.
    has_matched_ = false;
    const auto size = tail_ ? tail_->offset() : file_->size();
    sealed_size_ = size.value_or(0);
    return {size ? mark_of(*file_, *size) : "", [file = file_] { file->sync(); }};
  }

  // Lines that are still to be matched lie in the old file, so it stays until they are.
  void reopen() override {
    reopen_wanted_ = tail_.has_value();
    if (reopen_wanted_) return;
    writer_.drain();
    file_->sync();
    const std::shared_ptr<File> old = std::exchange(file_, open_for_appending(file_->name()));
    const std::uint64_t unsealed_from = sealed_size_;
    write_preamble();
    end_last_line();
    if (old->is_deleted() && !file_->is_deleted()) copy_lines(*old, unsealed_from);
  }

 private:
  // Someone may delete, rename, replace or empty the file at any time, and send no signal.
  void follow_path() {
    if (tail_) return;
    if (!file_->is_at_its_path()) {
      log::info("{} was deleted, renamed or replaced, so it is opened anew.", file_->name());
      reopen();
    } else if (file_->size().value_or(0) < sealed_size_) {
      log::info("{} was truncated, and the next changes go to its new end.", file_->name());
      reopen();
    }
  }

  // The lines since the last checkpoint may have been written when no one could read them any more.
  void copy_lines(const File& deleted, std::uint64_t start) {
    const std::uint64_t size = deleted.size().value_or(0);
    const std::uint64_t end = end_of_whole_lines(deleted, framing_.terminator, start, size);
    Buffer lines;
    for (FileTail rest(deleted, framing_.terminator, start, end); !rest.exhausted();) {
      lines.append(rest.take_line());
      lines.append(framing_.terminator);
      if (lines.size() < kUsualBatchBytes && !rest.exhausted()) continue;
      file_->write(lines.text());
      lines.clear();
    }
  }

  // An unfinished line that may be someone else's is ended rather than cut.
  void end_last_line() {
    const std::uint64_t size = file_->size().value_or(0);
    const std::uint64_t end = end_of_whole_lines(*file_, framing_.terminator, 0, size);
    if (end < size) framing_.preamble.empty() ? file_->write("\n") : file_->truncate(end);
    sealed_size_ = file_->size().value_or(0);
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
    follow_path();
    writer_.write(file_, lines);
  }

  void skip_if_present(std::string_view& lines) {
    const std::string_view line = lines.substr(0, lines.find(framing_.terminator));
    if (format().kind_of(RecordLines::value_in(line)) == LineKind::kHeartbeat)
      return lines.remove_prefix(line.size() + framing_.terminator.size());
    const std::uint64_t offset = tail_->offset();
    const std::string_view present = tail_->take_line();
    if (format().kind_of(RecordLines::value_in(present)) == LineKind::kHeartbeat) {
      if (!tail_->exhausted()) return;
    } else if (format().same_value(RecordLines::value_in(line), RecordLines::value_in(present))) {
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
  bool was_nameless_;
  std::uint64_t sealed_size_ = 0;  // Where the lines begin that no checkpoint covers.
  std::optional<FileTail> tail_;
  bool has_matched_ = false;  // A line of the tail, since the last checkpoint.
  std::function<void(std::string)> move_mark_;
  bool reopen_wanted_ = false;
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
