#pragma once
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

namespace rowcast::delivery {

// What the user wants of any broker that is slow, or that rejects a message.
struct DeliveryConfig {
  std::size_t memory_bytes = 0;              // For messages that are not yet acknowledged.
  std::chrono::milliseconds ack_timeout{0};  // Zero waits for ever.
  std::string ack_timeout_option = "producer_ack_timeout";
  bool ignore_errors = false;
  bool dead_letters = false;    // The format has a dead-letter topic.
  std::string spill_directory;  // It takes the stored messages of an open transaction.
  // It is called for each message that is dropped or dead-lettered.
  std::function<void()> on_given_up = [] {};
};

}  // namespace rowcast::delivery
