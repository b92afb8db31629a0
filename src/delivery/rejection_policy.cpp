#include "rowcast/delivery/rejection_policy.h"

#include "rowcast/base/log.h"

namespace rowcast::delivery {

bool RejectionPolicy::tolerates(const PendingMessage& message, const Rejection& rejection) const {
  return config_.ignore_errors ||
         (config_.dead_letters && !message.owner->is_dead_letter && rejection.is_too_large);
}

std::string RejectionPolicy::describe(const PendingMessage& message, const Rejection& rejection) const {
  constexpr std::size_t kLongestKey = 500;
  const Message& place = message.message();
  const Route& route = message.route();
  return fmt::format("The {} for {}.{} with the key {} ({} bytes) {} the {} topic {}{}",
                     message.owner->is_dead_letter ? "dead letter" : route.type + " message",
                     route.source.database, route.source.table,
                     message.batch().key(place).substr(0, kLongestKey), place.value_end - place.key_start,
                     rejection.is_too_large ? "is too large for" : "was refused by", broker_, route.topic,
                     rejection.is_too_large ? "" : ": " + rejection.cause);
}

std::string RejectionPolicy::explain_stop(const PendingMessage& message, const Rejection& rejection) const {
  return fmt::format("{}. {} To go on without such messages, set {}ignore_producer_error=true.",
                     describe(message, rejection), rejection.remedy,
                     rejection.is_too_large ? "dead_letter_topic or " : "");
}

std::optional<PendingBatch> RejectionPolicy::give_up(const PendingMessage& message,
                                                     const Rejection& rejection) const {
  const bool is_dead_letter = message.owner->is_dead_letter;
  if (!is_dead_letter) config_.on_given_up();
  log::show_trouble(broker_ + " has refused a message. The log names it and the cause.");
  if (!config_.dead_letters || is_dead_letter) {
    log::warn("{}. It is dropped, as ignore_producer_error asks.", describe(message, rejection));
    return std::nullopt;
  }
  log::warn("{}. A stub goes to the dead-letter topic instead.", describe(message, rejection));
  PendingBatch letter{.accepted = message.owner->accepted, .is_dead_letter = true};
  format_.encode_dead_letter(message.route(), format_.dead_letter_key(message.batch(), message.message()),
                             rejection.reason, letter.batch);
  return letter;
}

}  // namespace rowcast::delivery
