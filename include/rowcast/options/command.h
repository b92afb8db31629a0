#pragma once
#include <span>
#include <string_view>

namespace rowcast {

enum class Command { kRun, kDump, kSeek, kStatus, kBootstrap, kRead, kApply, kVerify, kCheck, kCutover };

constexpr unsigned command_bit(Command command) { return 1U << static_cast<unsigned>(command); }

// One way to call a command. A command may have several.
struct CommandSpec {
  std::string_view name;
  Command command;
  std::string_view usage;
  std::string_view help;
};

std::span<const CommandSpec> command_specs();
std::string_view command_name(Command command);

}  // namespace rowcast
