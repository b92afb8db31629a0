#pragma once
#include "rowcast/binlog/position.h"

namespace rowcast {

// An ENUM or SET value beyond the labels of the tracked definition.
class UnknownLabel : public Undeliverable {
 public:
  template <typename... Args>
  explicit UnknownLabel(fmt::format_string<Args...> cause, Args&&... args)
      : Undeliverable(DaemonRemedy{"Restart with --recapture_schema."}, cause, std::forward<Args>(args)...) {}
};

}  // namespace rowcast
