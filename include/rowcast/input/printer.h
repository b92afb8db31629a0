#pragma once
#include "rowcast/base/buffer.h"
#include "rowcast/input/parser.h"

namespace rowcast {

enum class PrintStyle { kPlain, kColour, kJson };

void print_change(const InputMessage& message, const ParsedChange& change, PrintStyle style,
                  const Transforms& transforms, Buffer& out);

}  // namespace rowcast
