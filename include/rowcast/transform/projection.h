#pragma once
#include <memory>

#include "rowcast/row/plan.h"

namespace rowcast {

// What the transforms make of one definition of a table. It never changes, so threads share it.
struct Projection {
  std::shared_ptr<const Plan> plan;
};

// The rules that decide what is published of each table. Any thread may use it.
class Transforms {
 public:
  [[nodiscard]] std::shared_ptr<const Projection> project(std::shared_ptr<const Plan> plan) const;
};

}  // namespace rowcast
