#include "rowcast/destinations/kind.h"

namespace rowcast {

DestinationKind sql_kind() {
  using namespace declare;
  const std::vector<OptionSpec> options = {
      only(kDaemon | kApply, text("sql_url", "URL", "",
                                  "The copy: mysql://USER:PASSWORD@HOST:PORT[/DATABASE], postgresql://..., "
                                  "clickhouse://... or sqlite:PATH.")),
      only(kDaemon | kApply,
           secret(text("sql_password", "TEXT", "", "Its password, to keep that out of the URL."))),
      only(kDaemon | kApply, number("sql_batch_size", "20000", 1, kMaxInt,
                                    "Commit after this many rows, at the end of a source transaction.")),
      only(kDaemon | kApply,
           number("sql_timeout_ms", "500", 1, kMaxInt, "Commit after this many milliseconds at the latest.")),
      only(kDaemon | kApply, flag("sql_ddl", true, "Create missing tables, and follow schema changes.")),
      only(kDaemon | kApply,
           flag("sql_drop_tables", false, "Drop a table in the copy when the source drops it.")),
      only(kDaemon | kApply,
           choice("sql_keep", "current|deleted|history", "current",
                  "What the copy keeps: the current rows, the deleted ones too, or every version.")),
      only(kDaemon | kApply, text("sql_types", "RULES", "",
                                  "Types for new columns, by the source's type or by column: tinyint(1) = "
                                  "boolean, shop.users.uuid = uuid.")),
      only(kDaemon | kApply,
           flag("sql_indexes", true, "Give a new table the source's other indexes after its first load.")),
      only(kVerify, not_in_files(flag("repair", false, "Repair the differences."))),
      only(kVerify, number("patience", "3", 0, kMaxInt,
                           "Seconds to wait for a copy that differs and is not catching up.")),
      only(kCutover,
           not_in_files(flag("print", false, "Print the statements of a cutover, and change nothing."))),
      only(kCutover, number("watch", "3", 0, kMaxInt,
                            "Seconds for which no captured table may change before a cutover.")),
  };
  return {.manual_name = "a SQL database",
          .options = {"sql", "SQL copies", options},
          .required = {{"sql_url", "an address", "URL"}}};
}

}  // namespace rowcast
