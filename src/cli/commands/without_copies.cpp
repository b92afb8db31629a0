#include "rowcast/cli/commands.h"
#include "rowcast/destinations/registry.h"

// These stand in for the commands that work on a SQL copy, in a build that has left that destination out.
namespace rowcast {

void apply_command(const Options& /*options*/) { throw left_out_error("The command apply", "sql"); }

int verify_command(const Options& /*options*/) { throw left_out_error("The command verify", "sql"); }

int cutover_command(const Options& /*options*/) { throw left_out_error("The command cutover", "sql"); }

}  // namespace rowcast
