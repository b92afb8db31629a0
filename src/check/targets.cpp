#include <fmt/format.h>

#include <filesystem>

#include "rowcast/check/checks.h"
#include "rowcast/destinations/sql/book.h"

namespace rowcast::check {

void output_file(const std::string& path, Findings& findings) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    return findings.add(Grade::kError, "destination", path + " is a folder.",
                        "Name a file in --output_file.");
  if (check_writable(path, "destination", findings)) findings.pass("destination", path + " can be written.");
}

void sql_target(const sql::Url& url, Findings& findings) {
  // A write would wait for a running daemon, and opening would make the file.
  if (url.kind == sql::Url::Kind::kSqlite) {
    std::error_code ignored;
    if (!check_writable(url.database, "destination", findings)) return;
    if (std::filesystem::exists(url.database, ignored))
      sql::connect(url)->query("SELECT COUNT(*) FROM sqlite_master");
    return findings.pass("destination", url.shown() + " can be written.");
  }
  sql::Session session(url);
  const auto write = [&] {
    session.run(sql::Book(session, true).trial());
    session.roll_back();
  };
  const std::string user = session.dialect().quote(url.user);
  const std::string database = url.database.empty() ? "*" : session.dialect().quote(url.database);
  const std::string fix =
      url.kind == sql::Url::Kind::kPostgres
          ? fmt::format("GRANT CREATE ON DATABASE {0} TO {1}; GRANT CREATE ON SCHEMA public TO {1};",
                        database, user)
          : fmt::format("GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON {}.* TO {};", database,
                        user);
  if (findings.attempt("destination", write, fix))
    findings.pass("destination", url.shown() + " can be written.");
}

void pulsar(const PulsarSettings& settings, const std::string& topic, Findings& findings) {
  const auto client = connect_to_pulsar(settings);
  const std::size_t placeholder = topic.find("%{");
  const auto reach = [&] {
    if (placeholder != std::string::npos) {
      (void)client->partitions_of(topic.substr(0, placeholder) + "check");
      return findings.pass("destination",
                           fmt::format("Pulsar answers about {}. Writing depends on each topic.", topic));
    }
    (void)client->send_to(topic, "");
    findings.pass("destination", fmt::format("Pulsar takes a producer on {}.", topic));
  };
  findings.attempt(
      "destination", reach,
      "Check pulsar_url and pulsar_token, that the namespace exists, and that the role may produce to it.");
}

}  // namespace rowcast::check
