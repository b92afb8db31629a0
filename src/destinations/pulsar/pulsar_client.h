#pragma once
#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace rowcast {

struct PulsarSettings {
  std::string url;
  std::string token;
  std::string tls_ca;
  bool checks_host_name = true;
  std::function<void(std::string_view)> log;  // It gets libpulsar's warnings, on any thread.
};

// libpulsar, which lives in a plug-in: it brings its own OpenSSL, and rowcast must run without it.
// Calls throw PulsarFailure.
class PulsarClient {
 public:
  static constexpr const char* kLabelProperty = "rowcast.id";
  static constexpr const char* kHoldingSubscription = "rowcast-retention";

  struct Outgoing {
    std::string_view key;
    std::optional<std::string_view> value;
    std::vector<std::pair<std::string_view, std::string_view>> properties;
    std::int32_t partition_hash = 0;  // This is the hash of a batch's Message.
  };
  struct Answer {
    enum class Kind { kStored, kDuplicate, kTooLarge, kRefused, kFailed };  // Only kFailed may pass.
    Kind kind;
    std::string_view cause;  // It is empty if the message is stored.
  };
  // Destroying it closes its producer, and fails what is pending.
  class Sender {
   public:
    virtual ~Sender() = default;
    // It copies the message and never blocks, so the caller bounds what is under way. `done` runs on any
    // thread.
    virtual void send(const Outgoing& message, std::function<void(const Answer&)> done) = 0;
  };

  using MessageId = std::array<std::int64_t, 3>;  // Ledger, entry, and index in the batch or else -1.
  // It borrows its text until the next one is received.
  struct Received {
    std::string_view topic;
    std::string_view partition;
    MessageId id{};
    std::string_view key;
    std::optional<std::string_view> value;
    std::string_view action;
    std::string_view label;  // The property kLabelProperty.
    std::string_view avro_schema;
    std::int64_t published_ms = 0;
  };
  class Receiver {
   public:
    virtual ~Receiver() = default;
    virtual bool next(Received& message, std::chrono::milliseconds wait) = 0;
    // Whether it has had all that the topic held at its start.
    [[nodiscard]] virtual bool is_at_end() = 0;
    // Acknowledges the messages of the partition that it has given, up to but not including `kept`.
    virtual void acknowledge_before(const std::string& partition, const MessageId& kept) = 0;
  };

  virtual ~PulsarClient() = default;

  // Without a name, the broker chooses one.
  virtual std::unique_ptr<Sender> send_to(const std::string& topic, const std::string& producer_name) = 0;
  // Reads from the earliest message on. Without a subscription it leaves no trace.
  virtual std::unique_ptr<Receiver> receive(const std::string& topic, const std::string& subscription) = 0;
  // Reads one of the topic's partitions from the entry of that message on, or else from the earliest.
  virtual std::unique_ptr<Receiver> reread(const std::string& topic, const std::string& partition,
                                           std::optional<MessageId> from) = 0;
  // Reads a partition from about the first message that was published at or after that time.
  virtual std::unique_ptr<Receiver> read_since(const std::string& partition, std::int64_t time_ms) = 0;
  // Makes sure of kHoldingSubscription, for which the broker keeps all later messages.
  virtual void hold_messages(const std::string& topic) = 0;
  // Moves that subscription to the given time, in the background. A failure only keeps messages longer.
  virtual void release_messages(const std::string& topic, std::int64_t before_ms) = 0;
  // A topic that is not partitioned is its own only one. Throws unless the broker answers about the topic.
  virtual std::vector<std::string> partitions_of(const std::string& topic) = 0;
};

class PulsarFailure : public std::runtime_error {
 public:
  PulsarFailure(const std::string& message, bool may_pass)
      : std::runtime_error(message), may_pass_(may_pass) {}
  [[nodiscard]] bool may_pass() const { return may_pass_; }

 private:
  bool may_pass_;
};

// libpulsar answers a broker's refusal of a message by sending it again, and tells of that only in its log.
inline bool is_pulsar_send_error(std::string_view log_line) {
  return log_line.find("Received send error") != std::string_view::npos;
}

// Throws Error that says how to get the plug-in, if it is missing.
std::unique_ptr<PulsarClient> connect_to_pulsar(PulsarSettings settings);

}  // namespace rowcast
