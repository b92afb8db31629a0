#include "script_routes.h"

#include "partition_hash.h"
#include "topic.h"

namespace rowcast {

std::shared_ptr<RouteSlot> ScriptRoutes::slot_for(const std::shared_ptr<const Route>& usual,
                                                  const std::optional<std::string>& topic) {
  constexpr std::size_t kMostSlots = 4096;  // A script may make topics of values.
  if (slot_count_ >= kMostSlots) {
    slots_.clear();
    slot_count_ = 0;
  }
  std::shared_ptr<RouteSlot>& slot = slots_[usual][topic];
  if (slot) return slot;
  ++slot_count_;
  Route route = *usual;
  if (topic) route.topic = topic_named(*topic, config_.names);
  return slot = std::make_shared<RouteSlot>(std::move(route));
}

void ScriptRoutes::redirect(const Redirection& wanted, std::size_t first, MessageBatch& out) {
  for (Message& message : std::span(out.messages).subspan(first)) {
    if (wanted.partition_string)
      message.partition_hash = partition_hash(config_.partition_hash, *wanted.partition_string);
    if (wanted.topic) message.route = slot_for(out.routes[message.route], wanted.topic)->place_in(out);
  }
}

}  // namespace rowcast
