#include <csignal>
#include <cstdlib>
#include <exception>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/load_options.h"

namespace {

constexpr int kBinlogRefusedStatus = 2;

int execute(const rowcast::Options& options, int argc, char** argv) {
  using namespace rowcast;
  switch (options.command()) {
    case Command::kRun:
      run_command(options, [=] { return *load_options(argc, argv, Loading::kAgain); });
      break;
    case Command::kDump:
      dump_command(options);
      break;
    case Command::kSeek:
      seek_command(options);
      break;
    case Command::kStatus:
      status_command(options);
      break;
    case Command::kBootstrap:
      bootstrap_command(options);
      break;
    case Command::kRead:
      read_command(options);
      break;
    case Command::kApply:
      apply_command(options);
      break;
    case Command::kVerify:
      return verify_command(options);
    case Command::kCutover:
      return cutover_command(options);
    case Command::kCheck:
      return check_command(options);
  }
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe and a file at its size limit are then errors that get a message.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  try {
    const auto options = rowcast::load_options(argc, argv);
    return options ? execute(*options, argc, argv) : EXIT_SUCCESS;
  } catch (const std::exception& failure) {
    rowcast::log::write(rowcast::log::Level::kError, failure.what());
    return dynamic_cast<const rowcast::BinlogRefused*>(&failure) != nullptr ? kBinlogRefusedStatus
                                                                            : EXIT_FAILURE;
  }
}
