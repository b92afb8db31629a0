#pragma once
#include <string>
#include <string_view>

#include "rowcast/options/command.h"

namespace rowcast {

// `topic` is empty, a command, a group, "all", or "markdown" for docs/options.md. Throws Error for another.
std::string help_text(Command command, std::string_view topic);

std::string man_page();
std::string bash_completions();
std::string zsh_completions();
std::string fish_completions();

}  // namespace rowcast
