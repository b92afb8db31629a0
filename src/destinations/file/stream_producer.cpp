#include "stream_producer.h"

#include <fcntl.h>

#include <utility>

#include "background_writer.h"
#include "record_lines.h"
#include "rowcast/delivery/message_producer.h"
#include "rowcast/destinations/file/file_producer.h"
#include "rowcast/io/file.h"

namespace rowcast {
namespace {

// It lasts as long as the process, so that its reader sees neither an end nor a second preamble when a new
// filter rebuilds the producer.
struct Outlet {
  explicit Outlet(File opened) : file(std::make_shared<File>(std::move(opened))) {}

  std::shared_ptr<File> file;
  bool was_nameless = file->is_deleted();  // A parent process may read it all the same.
  bool has_preamble = false;
};

class StreamProducer final : public MessageProducer {
 public:
  StreamProducer(Outlet& outlet, std::unique_ptr<Format> format, std::size_t memory_limit)
      : MessageProducer(std::move(format), BackgroundWriter::batch_bytes(memory_limit)),
        outlet_(outlet),
        writer_(memory_limit) {}

  void resume(std::string_view /*mark*/) override {
    if (!std::exchange(outlet_.has_preamble, true)) outlet_.file->write(format().framing().preamble);
  }

  void flush() override {
    MessageProducer::flush();
    writer_.drain();
  }

  Receipt seal(std::string_view /*checkpoint*/) override {
    flush();
    if (outlet_.file->is_deleted() && !outlet_.was_nameless) fail_as_deleted(*outlet_.file);
    return {.await_durable = [this] { outlet_.file->sync(); }};  // It may be redirected to a file.
  }

 private:
  void deliver(MessageBatch& batch) override {
    Buffer& lines = lines_.of(batch);
    allow_for_growth(lines.size());
    writer_.write(outlet_.file, lines);
  }

  Outlet& outlet_;
  RecordLines lines_;
  BackgroundWriter writer_;
};

}  // namespace

void fail_as_deleted(const File& file) {
  throw Error("The file that {} goes to has been deleted. Start rowcast again, with a file to write to.",
              file.name());
}

std::unique_ptr<Producer> make_stdout_producer(std::unique_ptr<Format> format, std::size_t memory_limit) {
  static Outlet outlet{File::standard_output()};
  return std::make_unique<StreamProducer>(outlet, std::move(format), memory_limit);
}

// Holding a pipe's reading end too would hide the departure of its reader. A process has one output_file.
std::unique_ptr<Producer> make_pipe_producer(const std::string& path, std::unique_ptr<Format> format,
                                             std::size_t memory_limit) {
  static Outlet outlet{File::open(path, O_WRONLY)};
  return std::make_unique<StreamProducer>(outlet, std::move(format), memory_limit);
}

}  // namespace rowcast
