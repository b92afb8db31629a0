#pragma once
#include <optional>
#include <string>
#include <utility>

#include "rowcast/delivery/delivery_config.h"
#include "rowcast/delivery/outcomes.h"
#include "rowcast/delivery/pending_batch.h"
#include "rowcast/formats/format.h"

namespace rowcast::delivery {

// Does what the user wants with a rejected message: stops, drops it, or sends a dead letter in its place.
class RejectionPolicy {
 public:
  // `broker` is a name such as "Kafka". The config and the format must outlive it.
  RejectionPolicy(const DeliveryConfig& config, const Format& format, std::string broker)
      : config_(config), format_(format), broker_(std::move(broker)) {}

  [[nodiscard]] bool tolerates(const PendingMessage& message, const Rejection& rejection) const;
  // Gives the error message for a rejection that is not tolerated.
  [[nodiscard]] std::string explain_stop(const PendingMessage& message, const Rejection& rejection) const;
  // Logs and counts a rejection that is tolerated, and returns its dead letter if there is to be one.
  [[nodiscard]] std::optional<PendingBatch> give_up(const PendingMessage& message,
                                                    const Rejection& rejection) const;

 private:
  [[nodiscard]] std::string describe(const PendingMessage& message, const Rejection& rejection) const;

  const DeliveryConfig& config_;
  const Format& format_;
  std::string broker_;
};

}  // namespace rowcast::delivery
