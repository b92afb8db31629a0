#pragma once
#include <optional>
#include <string>

#include "rowcast/base/error.h"
#include "rowcast/delivery/delivery_config.h"
#include "rowcast/delivery/outbox.h"
#include "rowcast/formats/format.h"

namespace rowcast::delivery {

// A broker objects to a message itself, so sending it again cannot help.
struct Rejection {
  bool is_too_large = false;
  std::string cause;   // The broker's words. They are not shown for a message that is too large.
  std::string reason;  // The name that a dead letter gives it.
  std::string remedy;  // A sentence on how to make the broker take such a message.
};

// Does what the user wants with a rejected message: stops, drops it, or sends a dead letter in its place.
class RejectionPolicy {
 public:
  // `broker` is a name such as "Kafka". The config and the format must outlive it.
  RejectionPolicy(const DeliveryConfig& config, const Format& format, std::string broker)
      : config_(config), format_(format), broker_(std::move(broker)) {}

  [[nodiscard]] bool tolerates(const Parcel& parcel, const Rejection& rejection) const;
  // The error to stop with, for one that is not tolerated.
  [[nodiscard]] Error failure(const Parcel& parcel, std::size_t index, const Rejection& rejection) const;
  // Settles one that is tolerated, and returns its dead letter if there is to be one.
  [[nodiscard]] std::optional<Parcel> give_up(Parcel& parcel, std::size_t index,
                                              const Rejection& rejection) const;

 private:
  [[nodiscard]] std::string describe(const Parcel& parcel, std::size_t index,
                                     const Rejection& rejection) const;

  const DeliveryConfig& config_;
  const Format& format_;
  std::string broker_;
};

}  // namespace rowcast::delivery
