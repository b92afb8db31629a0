#pragma once
#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/base/bounded_queue.h"

namespace rowcast {

// A place in one stream, which compares as its messages are ordered.
using InputPosition = std::array<std::int64_t, 4>;

// A message borrows its text until the next one is read.
struct InputMessage {
  std::string_view stream;  // A file, or one partition of a topic.
  InputPosition position{};
  std::string_view place;  // This is its offset or id, as messages show it.
  std::string_view topic;
  std::string_view key;
  std::optional<std::string_view> value;
  std::string_view action;  // This is the property or header ACTION.
  std::string_view schema;  // This is the topic's own schema, if that is Avro.
};

// Reads committed messages, from the earliest on. Failures throw Error.
class Input {
 public:
  virtual ~Input() = default;

  // Returns kClosed at the end, unless the input follows.
  virtual PopResult next(InputMessage& message, std::chrono::milliseconds wait) = 0;
  // For a stream that has no saved position, returns one before its first message. By that, a later run can
  // tell what came since.
  [[nodiscard]] virtual std::optional<InputMessage> start_mark() { return std::nullopt; }
  // Call it before a commit. Throws Error if the messages since the last call do not follow the earlier ones.
  virtual void confirm() {}
  // Tells the broker that all up to there is dealt with.
  virtual void acknowledge(const std::string& /*stream*/, const InputPosition& /*position*/) {}
  // Asks the broker, so other instances' streams count too. It is false without an answer.
  [[nodiscard]] virtual bool has_several_streams() { return false; }
  // Returns once the broker has stored the dead letter.
  virtual void send_dead_letter(const std::string& topic, const InputMessage& message,
                                std::string_view reason);
};

// SCHEME://SERVER/TOPICS.
struct BrokerUrl {
  std::string scheme;
  std::string server;
  std::string topics;
};

struct InputConfig;

// How to read from one kind of broker.
struct BrokerReader {
  std::vector<std::string_view> schemes;  // Messages show the first.
  std::string_view login_options;
  std::function<std::unique_ptr<Input>(const BrokerUrl&, const InputConfig&)> open;
};

struct InputConfig {
  std::string url;
  bool follows = false;
  bool skips_gaps = false;  // It warns of changes that it knows to be missing, and does not stop.
  std::string group;  // Instances of one group share the partitions. Empty reads all, and leaves no trace.
  // Returns a stream's last position that is dealt with. Messages up to there may still come.
  std::function<std::optional<InputPosition>(const std::string& stream)> last_done = [](const std::string&) {
    return std::nullopt;
  };
  std::vector<BrokerReader> brokers;
};

[[nodiscard]] bool is_broker_url(std::string_view url);
// Names the stream of an input that is a file or stdin.
[[nodiscard]] std::string file_stream_name(const std::string& url);
// Messages show these URLs, and no broker takes a login from one. Throws Error, which does not quote it.
void refuse_login_in_url(std::string_view option, std::string_view url, std::string_view login_options);
// Lists the forms that an input's URL may have, for a message.
[[nodiscard]] std::string input_forms(std::span<const BrokerReader> brokers);
std::unique_ptr<Input> open_input(const InputConfig& config);

}  // namespace rowcast
