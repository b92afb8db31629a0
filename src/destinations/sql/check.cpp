#include "check.h"

#include <fmt/format.h>

#include <filesystem>

#include "rowcast/destinations/sql/metadata_table.h"

namespace rowcast::sql {

void check_target(const Url& url, Findings& findings) {
  // A write would wait for a running daemon, and opening would make the file.
  if (url.kind == Url::Kind::kSqlite) {
    std::error_code ignored;
    if (!check_writable(url.database, "destination", findings)) return;
    if (std::filesystem::exists(url.database, ignored))
      connect(url)->query("SELECT COUNT(*) FROM sqlite_master");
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
      url.kind == Url::Kind::kPostgres
          ? fmt::format("GRANT CREATE ON DATABASE {0} TO {1}; GRANT CREATE ON SCHEMA public TO {1};",
                        database, user)
          : fmt::format("GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON {}.* TO {};", database,
                        user);
  if (findings.attempt("destination", write, fix))
    findings.pass("destination", url.shown() + " can be written.");
}

}  // namespace rowcast::sql
