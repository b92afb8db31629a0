#include "rowcast/transform/projection.h"

namespace rowcast {

std::shared_ptr<const Projection> Transforms::project(std::shared_ptr<const Plan> plan) const {
  return std::make_shared<const Projection>(Projection{std::move(plan)});
}

}  // namespace rowcast
