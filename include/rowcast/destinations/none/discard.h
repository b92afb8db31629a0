#pragma once
#include <memory>

#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// Encodes every change and delivers none: --producer=none, for trying a source or measuring.
std::unique_ptr<Producer> make_discarding_producer(std::unique_ptr<Format> format);

}  // namespace rowcast
