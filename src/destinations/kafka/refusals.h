#pragma once
#include <librdkafka/rdkafka.h>

#include <cstddef>
#include <map>
#include <string>

#include "kafka_settings.h"
#include "rowcast/delivery/rejection_policy.h"
#include "watch.h"

namespace rowcast::kafka {

// Whether the broker objects to the messages themselves, so that sending them again cannot help.
bool is_refusal(rd_kafka_resp_err_t code);
bool is_size_refusal(rd_kafka_resp_err_t code);

// Knows which messages are too large, and puts Kafka's refusals into the words of the delivery core.
class Refusals {
 public:
  explicit Refusals(const Settings& settings) : settings_(settings) {}

  // The most bytes of key and value that are worth sending to this topic.
  [[nodiscard]] std::size_t size_limit(const std::string& topic) const;
  void note_too_large(const std::string& topic, std::size_t bytes);

  [[nodiscard]] delivery::Rejection rejection_of(const Parcel& parcel, std::size_t index) const;

 private:
  struct KnownLimit {
    std::size_t bytes = 0;
    Clock::time_point expires;
  };

  const Settings& settings_;
  std::map<std::string, KnownLimit> known_limits_;
};

}  // namespace rowcast::kafka
