#include "rowcast/delivery/rejection_policy.h"

#include "rowcast/base/log.h"

namespace rowcast::delivery {

bool RejectionPolicy::tolerates(const Parcel& parcel, const Rejection& rejection) const {
  return config_.ignore_errors || (config_.dead_letters && !parcel.dead_letter && rejection.is_too_large);
}

std::string RejectionPolicy::describe(const Parcel& parcel, std::size_t index,
                                      const Rejection& rejection) const {
  constexpr std::size_t kLongestKey = 500;
  const Message& message = parcel.batch.messages[index];
  const Route& route = *parcel.batch.routes[message.route];
  return fmt::format("The {} for {}.{} with the key {} ({} bytes) {} the {} topic {}{}",
                     parcel.dead_letter ? "dead letter" : route.type + " message", route.source.database,
                     route.source.table, parcel.batch.key(message).substr(0, kLongestKey),
                     message.value_end - message.key_start,
                     rejection.is_too_large ? "is too large for" : "was refused by", broker_, route.topic,
                     rejection.is_too_large ? "" : ": " + rejection.cause);
}

Error RejectionPolicy::failure(const Parcel& parcel, std::size_t index, const Rejection& rejection) const {
  return Error("{}. {} To go on without such messages, set {}ignore_producer_error=true.",
               describe(parcel, index, rejection), rejection.remedy,
               rejection.is_too_large ? "dead_letter_topic or " : "");
}

std::optional<Parcel> RejectionPolicy::give_up(Parcel& parcel, std::size_t index,
                                               const Rejection& rejection) const {
  parcel.slots[index].state = Slot::State::kGivenUp;
  --parcel.unsettled;
  if (!parcel.dead_letter) config_.on_given_up();
  log::show_trouble(broker_ + " has refused a message. The log names it and the cause.");
  if (!config_.dead_letters || parcel.dead_letter) {
    log::warn("{}. It is dropped, as ignore_producer_error asks.", describe(parcel, index, rejection));
    return std::nullopt;
  }
  log::warn("{}. A stub goes to the dead-letter topic instead.", describe(parcel, index, rejection));
  const Message& message = parcel.batch.messages[index];
  Parcel stub;
  stub.dead_letter = true;
  stub.accepted = parcel.accepted;
  format_.encode_dead_letter(*parcel.batch.routes[message.route],
                             format_.dead_letter_key(parcel.batch, message), rejection.reason, stub.batch);
  return stub;
}

}  // namespace rowcast::delivery
