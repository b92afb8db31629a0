#include "check.h"

#include <fmt/format.h>

#include <filesystem>

#include "rowcast/destinations/sql/metadata_table.h"

namespace rowcast::sql {

void check_target(const Url& url, Findings& findings) {
  // A write would wait for a running daemon, and opening would make the file.
  if (url.dialect->is_file) {
    std::error_code ignored;
    if (!check_writable(url.database, "destination", findings)) return;
    if (std::filesystem::exists(url.database, ignored))
      (void)connect(url)->describe({"", MetadataTable::kName});
    return findings.pass("destination", url.shown() + " can be written.");
  }
  TargetSession session(url);
  const auto write = [&] {
    session.run(MetadataTable(session, MetadataTable::IfMissing::kCreate).write_probe());
    session.roll_back();
  };
  const std::string user = session.dialect().quote(url.user);
  const std::string database = url.database.empty() ? "*" : session.dialect().quote(url.database);
  const std::string fix =
      fmt::format(fmt::runtime(url.dialect->grants), fmt::arg("user", user), fmt::arg("database", database));
  if (findings.attempt("destination", write, fix))
    findings.pass("destination", url.shown() + " can be written.");
}

}  // namespace rowcast::sql
