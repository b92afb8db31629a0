#pragma once
#include <optional>

#include "rowcast/options/loading.h"

namespace rowcast {

// The program's own options, and those of every registered destination.
const OptionTable& option_table();

// Gathers the options and checks that they fit the command. Throws Error for a usage error.
// The result is empty once it has printed the help or the version, after which the program exits with 0.
std::optional<Options> load_options(int argc, char** argv, Loading loading = Loading::kAtStart);

}  // namespace rowcast
