#pragma once
#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rowcast {

struct PulsarSettings {
  std::string url;
  std::string token;
  std::string tls_ca;
  bool checks_host_name = true;
  std::size_t memory_bytes = 0;  // For messages that are not yet acknowledged.
  std::function<void(std::string_view)> log;
};

// libpulsar, which lives in a plug-in: it brings its own OpenSSL, and rowcast must run without it.
// Calls throw PulsarFailure.
class PulsarClient {
 public:
  struct Outgoing {
    std::string_view key;
    std::optional<std::string_view> value;
    std::vector<std::pair<std::string_view, std::string_view>> properties;
    std::optional<std::int64_t> sequence;
    std::int32_t partition_hash = 0;  // As in a batch's Message.
  };
  class Sender {
   public:
    virtual ~Sender() = default;
    // Blocks while memory is full. `done` gets the failure, or nothing, on any thread.
    virtual void send(const Outgoing& message, std::function<void(std::string_view)> done) = 0;
    // Without it, the broker counts this sender for as long as the client lives. Pending messages fail.
    virtual void close() = 0;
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
    std::string_view avro_schema;
    std::int64_t published_ms = 0;
  };
  class Receiver {
   public:
    virtual ~Receiver() = default;
    virtual bool next(Received& message, std::chrono::milliseconds wait) = 0;
    // Whether it has had all that the topic held at its start.
    [[nodiscard]] virtual bool is_at_end() = 0;
    // All that it has given of the partition.
    virtual void acknowledge(const std::string& partition) = 0;
  };

  virtual ~PulsarClient() = default;

  // The broker leaves out a message whose sequence is not above the last one of that name.
  virtual std::unique_ptr<Sender> send_to(const std::string& topic, const std::string& producer_name) = 0;
  // From the earliest message on. Without a subscription it leaves no trace.
  virtual std::unique_ptr<Receiver> receive(const std::string& topic, const std::string& subscription) = 0;
  // Reads one of the topic's partitions from the entry of that message on, or else from the earliest.
  virtual std::unique_ptr<Receiver> reread(const std::string& topic, const std::string& partition,
                                           std::optional<MessageId> from) = 0;
  // Returns the number of partitions. Throws unless the broker answers about the topic.
  virtual std::size_t look_up(const std::string& topic) = 0;
};

class PulsarFailure : public std::runtime_error {
 public:
  PulsarFailure(const std::string& message, bool may_pass)
      : std::runtime_error(message), may_pass_(may_pass) {}
  [[nodiscard]] bool may_pass() const { return may_pass_; }

 private:
  bool may_pass_;
};

// Throws Error that says how to get the plug-in, if it is missing.
std::unique_ptr<PulsarClient> connect_to_pulsar(PulsarSettings settings);

}  // namespace rowcast
