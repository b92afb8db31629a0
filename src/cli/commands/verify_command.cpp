#include "rowcast/cli/commands.h"
#include "rowcast/cli/settings.h"
#include "rowcast/destinations/sql/copy_options.h"
#include "rowcast/io/file.h"
#include "rowcast/verify/verify.h"

namespace rowcast {

int verify_command(const Options& options) {
  if (!options.given("sql_url")) throw Error("rowcast verify needs the copy. Add --sql_url=URL.");
  VerifyConfig config{.filter = Filter(options.text("filter")),
                      .repairs = options.flag("repair"),
                      .patience = std::chrono::seconds(options.number("patience")),
                      .rows_per_second = options.number("snapshot_rows_per_second"),
                      .connections = options.number("snapshot_connections")};
  sql::narrow_to_copy(options, config.filter);
  config.filter.hide_state(state_config(options, StateAccess::kRead).hidden_database());
  config.copy = sql::copy_config(options, config.filter);
  config.copy.is_verifier = true;
  Source source = source_of(options, options.flag("gtid_mode"));
  File output = File::standard_output();
  return exit_status_of(verify(source, config, [&](std::string_view line) { output.write(line); }));
}

}  // namespace rowcast
