#pragma once
#include <chrono>
#include <deque>
#include <set>
#include <string>

#include "pulsar_client.h"

namespace rowcast::pulsar {

// By default, a broker keeps nothing for a topic without a subscription. This gives each topic one that
// nobody reads, and moves it along so that it holds only the messages of the last `period`.
class Retention {
 public:
  // A period of zero leaves retention to the broker. The client must outlive it.
  Retention(PulsarClient& client, std::chrono::milliseconds period) : client_(client), period_(period) {}

  // This must come before the first message to the topic. Throws PulsarFailure.
  void hold(const std::string& topic);
  // Serves one topic whose turn has come, without waiting for the broker.
  void release_old_messages();

 private:
  struct Turn {
    std::string topic;
    std::chrono::steady_clock::time_point due;
  };

  PulsarClient& client_;
  const std::chrono::milliseconds period_;
  std::set<std::string> held_;
  std::deque<Turn> turns_;
};

}  // namespace rowcast::pulsar
