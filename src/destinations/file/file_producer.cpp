#include "rowcast/destinations/file/file_producer.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "background_writer.h"
#include "earlier_lines.h"
#include "file_tail.h"
#include "record_lines.h"
#include "rowcast/base/log.h"
#include "rowcast/delivery/producer.h"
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
      : format_(std::move(format)),
        framing_(format_->framing()),
        file_(open_for_appending(path)),
        was_nameless_(file_->is_deleted()),
        earlier_(*file_, *format_),
        lines_(BackgroundWriter::batch_bytes(memory_limit)),
        writer_(memory_limit) {
    write_preamble();
  }

  void resume(const Resumption& resumption) override {
    const std::string_view resume_token = resumption.token;
    const std::string_view mark = resume_token.substr(0, resume_token.find(' '));
    const auto size = file_->size();
    if (!size) return;
    const auto start = find_mark(*file_, mark);
    if (start) {
      const std::uint64_t end = end_of_whole_lines(*file_, framing_.terminator, *start, *size);
      committed_size_ = *start;
      if (end < *size) file_->truncate(end);
      earlier_.expect_snapshot_lines(resume_token.substr(mark.size()));
      earlier_.expect(*start, end, resumption);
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

  void send(MessageBatch& batch) override {
    Buffer& lines = lines_.of(batch);
    earlier_.leave_out(batch, lines);
    follow_path();
    writer_.write(file_, lines);
  }

  [[nodiscard]] std::size_t batch_bytes() const override { return lines_.batch_bytes(); }

  // Until a checkpoint lies past lines that do not match, another crash would repeat what follows them.
  [[nodiscard]] Feedback take_feedback() override { return {.wants_commit = earlier_.take_mismatch()}; }

  void flush() override { writer_.drain(); }

  Acknowledgement commit(std::string_view /*checkpoint*/) override {
    flush();
    follow_path();
    if (file_->is_deleted() && !was_nameless_) fail_as_deleted(*file_);  // Such as behind /dev/stdout.
    const auto size = earlier_.unreached() ? earlier_.unreached() : file_->size();
    committed_size_ = size.value_or(0);
    return {size ? mark_of(*file_, *size) + earlier_.token() : "", [file = file_] { file->sync(); }};
  }

 private:
  void reopen() {
    earlier_.leave_file();
    writer_.drain();
    file_->sync();
    const std::shared_ptr<File> old = std::exchange(file_, open_for_appending(file_->name()));
    const std::uint64_t uncommitted_from = committed_size_;
    write_preamble();
    end_last_line();
    if (old->is_deleted() && !file_->is_deleted()) copy_lines(*old, uncommitted_from);
  }

  // Someone may delete, rename, replace or empty the file at any time, and send no signal.
  void follow_path() {
    // Lines that are still to be matched lie in the old file, so it stays until they are.
    if (earlier_.unreached()) return;
    if (!file_->is_at_its_path()) {
      log::info("{} was deleted, renamed or replaced, so it is opened anew.", file_->name());
      reopen();
    } else if (file_->size().value_or(0) < committed_size_) {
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
    committed_size_ = file_->size().value_or(0);
  }

  // A crash may have left only the start of the preamble, and then the rest is added.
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

  std::unique_ptr<Format> format_;
  Framing framing_;
  std::shared_ptr<File> file_;  // An acknowledgement may still be syncing one that has been replaced.
  bool was_nameless_;
  std::uint64_t committed_size_ = 0;  // Where the lines begin that no checkpoint covers.
  EarlierLines earlier_;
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
