#pragma once
#include <functional>

#include "rowcast/options/options.h"

// The subcommands. Each returns when it has succeeded, and throws otherwise.
namespace rowcast {

// `load_again` reads the options afresh, for SIGHUP.
void run_command(const Options& options, const std::function<Options()>& load_again);
void dump_command(const Options& options);
void seek_command(const Options& options);
void status_command(const Options& options);
void bootstrap_command(const Options& options);
void read_command(const Options& options);
void apply_command(const Options& options);
// These return the exit status for what they find.
int verify_command(const Options& options);
int cutover_command(const Options& options);
int check_command(const Options& options);

}  // namespace rowcast
