#include "stream_producer.h"

#include <fcntl.h>

#include <utility>

#include "background_writer.h"
#include "record_lines.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/destinations/file/file_producer.h"
#include "rowcast/io/file.h"

namespace rowcast {
namespace {

// It lasts as long as the process, so that its reader sees neither an end nor a second preamble when a new
// filter rebuilds the producer.
struct OpenStream {
  explicit OpenStream(File opened) : file(std::make_shared<File>(std::move(opened))) {}

  std::shared_ptr<File> file;
  bool was_nameless = file->is_deleted();  // A parent process may read it all the same.
  bool has_preamble = false;
};

class StreamProducer final : public MessageProducer {
 public:
  StreamProducer(OpenStream& stream, const Format& format, std::size_t memory_limit)
      : stream_(stream),
        preamble_(format.framing().preamble),
        lines_(BackgroundWriter::batch_bytes(memory_limit)),
        writer_(memory_limit) {}

  void resume(const Resumption& /*resumption*/) override {
    if (!std::exchange(stream_.has_preamble, true)) stream_.file->write(preamble_);
  }

  void send(MessageBatch& batch) override { writer_.write(stream_.file, lines_.of(batch)); }
  [[nodiscard]] std::size_t batch_bytes() const override { return lines_.batch_bytes(); }
  void flush() override { writer_.drain(); }

  Acknowledgement commit(std::string_view /*checkpoint*/) override {
    flush();
    if (stream_.file->is_deleted() && !stream_.was_nameless) fail_as_deleted(*stream_.file);
    return {.await_durable = [this] { stream_.file->sync(); }};  // It may be redirected to a file.
  }

 private:
  OpenStream& stream_;
  std::string preamble_;
  RecordLines lines_;
  BackgroundWriter writer_;
};

}  // namespace

void fail_as_deleted(const File& file) {
  throw Error("The file that {} goes to has been deleted. Start rowcast again, with a file to write to.",
              file.name());
}

std::unique_ptr<Producer> make_stdout_producer(std::unique_ptr<Format> format, std::size_t memory_limit) {
  static OpenStream stream{File::standard_output()};
  return std::make_unique<StreamProducer>(stream, *format, memory_limit);
}

// Holding a pipe's reading end too would hide the departure of its reader. A process has one output_file.
std::unique_ptr<Producer> make_pipe_producer(const std::string& path, std::unique_ptr<Format> format,
                                             std::size_t memory_limit) {
  static OpenStream stream{File::open(path, O_WRONLY)};
  return std::make_unique<StreamProducer>(stream, *format, memory_limit);
}

}  // namespace rowcast
