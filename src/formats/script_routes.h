#pragma once
#include <unordered_map>

#include "row_routing.h"
#include "rowcast/transform/script.h"

namespace rowcast {

// Gives messages the topics and partitions that a script asks for. The config must outlive it.
class ScriptRoutes {
 public:
  explicit ScriptRoutes(const RoutingConfig& config) : config_(config) {}

  // Returns the slot of a route that is `usual` but for the script's topic. Many messages share it.
  std::shared_ptr<RouteSlot> slot_for(const std::shared_ptr<const Route>& usual,
                                      const std::optional<std::string>& topic);
  // Redirects the batch's messages from `first` on.
  void redirect(const Redirection& wanted, std::size_t first, MessageBatch& out);

 private:
  const RoutingConfig& config_;
  std::unordered_map<std::shared_ptr<const Route>,
                     std::unordered_map<std::optional<std::string>, std::shared_ptr<RouteSlot>>>
      slots_;
  std::size_t slot_count_ = 0;
};

}  // namespace rowcast
