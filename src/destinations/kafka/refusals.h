#pragma once
#include <librdkafka/rdkafka.h>

#include <cstddef>
#include <map>
#include <string>

#include "kafka_settings.h"
#include "rowcast/delivery/outcomes.h"

namespace rowcast::kafka {

// Whether the broker objects to the messages themselves, so that sending them again cannot help.
bool is_refusal(rd_kafka_resp_err_t code);
bool is_size_refusal(rd_kafka_resp_err_t code);
// Whether one bad record is enough to bring this refusal upon its whole batch.
bool is_record_refusal(rd_kafka_resp_err_t code);

// Knows which messages are too large, and puts Kafka's refusals into the words of the delivery core.
class Refusals {
 public:
  explicit Refusals(const Settings& settings) : settings_(settings) {}

  // Gives the most bytes of key and value that are worth sending to this topic.
  [[nodiscard]] std::size_t size_limit(const std::string& topic) const;
  void note_too_large(const delivery::PendingMessage& message);

  [[nodiscard]] delivery::Rejection rejection_of(const delivery::PendingMessage& message,
                                                 rd_kafka_resp_err_t code) const;

 private:
  struct KnownLimit {
    std::size_t bytes = 0;
    delivery::Clock::time_point expires;
  };

  const Settings& settings_;
  std::map<std::string, KnownLimit> known_limits_;
};

}  // namespace rowcast::kafka
