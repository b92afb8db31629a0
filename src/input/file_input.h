#pragma once
#include "rowcast/input/input.h"

namespace rowcast {

std::unique_ptr<Input> open_file_input(const InputConfig& config);

}  // namespace rowcast
