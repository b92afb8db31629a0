#include "check_cutover.h"

#include <filesystem>

#include "rowcast/destinations/sql/copy_options.h"
#include "rowcast/destinations/sql/cutover_record.h"

namespace rowcast::sql {

void check_cutover(const Options& options, Findings& findings) {
  const Filter filter(options.text("filter"));
  const CopyConfig config = copy_config(options, filter);
  const DialectKind& kind = *config.url.dialect;
  for (const std::string_view text : {kind.cutover_needs, kind.cutover_note}) {
    if (!text.empty()) findings.pass("cutover", std::string(text));
  }
  // Opening a file would make it.
  if (std::error_code ignored; kind.is_file && !std::filesystem::exists(config.url.database, ignored)) return;
  TargetSession session(config.url);
  MetadataTable metadata(session, MetadataTable::IfMissing::kReadAsEmpty);
  refuse_after_cutover(metadata, config);
}

}  // namespace rowcast::sql
