#include "rowcast/cli/commands.h"
#include "rowcast/cli/output.h"
#include "rowcast/cli/settings.h"
#include "rowcast/io/file.h"
#include "rowcast/pipeline/dump.h"

namespace rowcast {

void dump_command(const Options& options) {
  const Range range{bound_option(options, "from"), bound_option(options, "to")};
  PipelineConfig config = pipeline_config(options);
  Output output(options, config);  // The option `producer` does not apply to dump, so this is stdout.
  const auto producer = output.open();
  const Outlet outlet{*producer, output.format().factory, output.requirements()};
  try {
    if (options.given("table") || options.given("where") ||
        (options.given("database") && !options.given("schema_file"))) {
      if (!options.arguments().empty() || options.given("from") || options.given("to")) {
        throw Error(
            "--table reads a table's current rows, not a binlog. Leave out the files, --from and --to.");
      }
      const TableName table = table_option(options);
      if (config.filter.withholds(table)) {
        throw Error(
            "{} is one of the server's own tables, which are not published unless the filter includes their "
            "database by name, as in --filter='include: mysql.time_zone'.",
            table.quoted());
      }
      Source source = source_of(options, false);
      dump_table(source, table, options.text("where"), options.number("snapshot_rows_per_second"), config,
                 outlet);
    } else if (options.arguments().empty()) {
      Source source = source_of(options, range.needs_gtids());
      dump_server(source, range, config, outlet);
    } else {
      dump_files(options.arguments(), range, config, outlet);
    }
  } catch (const PipeClosed&) {
    return;  // A reader such as `head` has all that it wants.
  }
}

}  // namespace rowcast
