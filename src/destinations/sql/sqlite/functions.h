#pragma once
#include "../cutover/translation.h"

namespace rowcast::sql {

const FunctionForms& sqlite_functions();

}  // namespace rowcast::sql
