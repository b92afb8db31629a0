#pragma once
#include "given.h"

// Each replaces the Java client's options in `given` by librdkafka's, or throws Error without quoting a
// secret.
namespace rowcast::kafka {

void translate_jaas(Given& given);
void translate_tls(Given& given);

}  // namespace rowcast::kafka
