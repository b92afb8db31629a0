#pragma once
#include "../cutover/translation.h"

namespace rowcast::sql {

const FunctionForms& postgres_functions();

}  // namespace rowcast::sql
