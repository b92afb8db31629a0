#pragma once
#include "../translation.h"

namespace rowcast::sql {

const FunctionForms& sqlite_functions();

}  // namespace rowcast::sql
