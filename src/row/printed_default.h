#pragma once
#include <string>

#include "rowcast/schema/table.h"

namespace rowcast {

// A column's constant default in the form that pack_value() takes, since DDL may write it in many more.
// Throws DecodeError, or leaves the text as it is, where only the server can tell.
std::string printed_default(const Column& column);

}  // namespace rowcast
