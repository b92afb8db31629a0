#include <fmt/format.h>

#include <map>

#include "rowcast/base/progress_meter.h"
#include "rowcast/replicator/backlog.h"
#include "server_parts.h"

namespace rowcast::check {
namespace {

class SettingsCheck {
 public:
  SettingsCheck(Connection& session, Findings& findings)
      : session_(session), findings_(findings), version_(session.version()) {
    for (const auto& row : session.query("SHOW GLOBAL VARIABLES"))
      values_[row.at(0).value_or("")] = row.at(1).value_or("");
  }

  void binlog() {
    if (values_["log_bin"] == "ON") {
      findings_.pass("binlog", "log_bin is ON.");
    } else {
      findings_.add(Grade::kError, "binlog", "log_bin is OFF, so the server writes no binlog.",
                    "Put log_bin=binlog under [mysqld] in my.cnf, and restart the server.");
    }
    if (values_["server_id"] == "0")
      findings_.add(Grade::kError, "binlog", "server_id is 0, so the server serves no binlog.",
                    set("server_id", "1"));
    expect("binlog", "binlog_format", "ROW", Grade::kError, "row changes can be missing from the binlog");
    expect("row image", "binlog_row_image", "FULL", Grade::kWarning, "messages lack some columns");
    expect("row image", "binlog_row_metadata", "FULL", Grade::kWarning,
           "a table whose DDL was missed cannot always be learnt again");
    if (!values_["binlog_row_value_options"].empty() && values_["binlog_row_image"] != "FULL") {
      findings_.add(Grade::kWarning, "row image",
                    "A partial JSON update without a full row image stops the stream.",
                    set("binlog_row_value_options", "''"));
    }
    if (values_["sync_binlog"] != "1") {
      findings_.add(
          Grade::kWarning, "binlog",
          fmt::format("sync_binlog is {}, so a crash of the server's machine can cut off the binlog.",
                      values_["sync_binlog"]),
          set("sync_binlog", "1"));
    }
    if (!values_["binlog_storage_engine"].empty()) {
      findings_.add(Grade::kError, "binlog",
                    fmt::format("binlog_storage_engine is {}, and rowcast cannot read such a binlog.",
                                values_["binlog_storage_engine"]),
                    "Remove that setting from my.cnf, and restart the server.");
    }
  }

  void replication(bool wants_local_writes_only) {
    const auto gap =
        find_unlogged_replication([&](const std::string& sql) { return session_.query(sql); }, version_);
    if (!gap) return;
    if (wants_local_writes_only)
      return findings_.pass("binlog", "The server " + gap->cause + " local_writes_only accepts that.");
    findings_.add(Grade::kError, "binlog", "The server " + gap->cause, gap->fix);
  }

  void gtids(bool is_wanted) {
    const bool has_gtids = version_.mariadb || values_["gtid_mode"] == "ON";
    if (has_gtids && is_wanted)
      return findings_.pass("gtid", "The position is a GTID set, which survives a failover.");
    if (has_gtids) {
      return findings_.add(
          Grade::kWarning, "gtid",
          "The server has GTIDs, but rowcast keeps an offset, which does not survive a failover.",
          "Add --gtid_mode=true.");
    }
    findings_.add(
        is_wanted ? Grade::kError : Grade::kWarning, "gtid",
        fmt::format(
            "The server's gtid_mode is {}, so {}.", values_["gtid_mode"],
            is_wanted ? "rowcast's gtid_mode cannot work" : "the position does not survive a failover"),
        fmt::format(
            "Put gtid_mode=ON and enforce_gtid_consistency=ON under [mysqld] in my.cnf, and restart the "
            "server. {}",
            is_wanted ? "Or leave out --gtid_mode." : "Then add --gtid_mode=true."));
  }

  void retention() {
    constexpr std::chrono::hours kLeast(24);
    const auto kept = binlog_retention(session_);
    if (const auto limit = size_limit()) {
      findings_.add(Grade::kWarning, "retention",
                    fmt::format("{} is {}, so the server purges its binlog by size, however young. A long "
                                "outage under load loses changes.",
                                *limit, values_[*limit]),
                    set(*limit, "0"));
      if (!kept) return;
    }
    if (!kept) return findings_.pass("retention", "The server purges no binlog by age.");
    const std::string text = fmt::format("The server keeps its binlog for {}", duration_text(*kept));
    if (*kept >= kLeast) return findings_.pass("retention", text + '.');
    const std::string fix = is_rds() ? "CALL mysql.rds_set_configuration('binlog retention hours', 168);"
                            : values_.contains("binlog_expire_logs_seconds")
                                ? set("binlog_expire_logs_seconds", "604800")
                                : set("expire_logs_days", "7");
    findings_.add(Grade::kWarning, "retention", text + ", so a longer outage loses changes.", fix);
  }

  void tls() {
    const std::string cipher =
        session_.query("SHOW SESSION STATUS LIKE 'Ssl_cipher'").at(0).at(1).value_or("");
    const bool server_has_tls =
        values_.contains("have_ssl") ? values_["have_ssl"] == "YES" : !values_["ssl_cert"].empty();
    const std::string verify =
        "Add --ssl=VERIFY_IDENTITY --ssl_ca=FILE, with the authority of the server's certificate.";
    if (cipher.empty()) {
      findings_.add(
          Grade::kWarning, "tls", "The connection is not encrypted.",
          server_has_tls
              ? verify
              : "Put ssl_cert and ssl_key under [mysqld] in my.cnf, and restart the server. " + verify);
    } else if (session_.endpoint().ssl < SslMode::kVerifyCa) {
      findings_.add(Grade::kWarning, "tls",
                    "The connection is encrypted, but the server's certificate is not checked.", verify);
    } else {
      findings_.pass("tls",
                     fmt::format("The connection uses {}, and the server's certificate is checked.", cipher));
    }
  }

 private:
  // The names are MariaDB's and Percona Server's.
  std::optional<std::string> size_limit() {
    for (const char* name : {"max_binlog_total_size", "binlog_space_limit"}) {
      if (values_.contains(name) && values_[name] != "0") return name;
    }
    return std::nullopt;
  }

  bool is_rds() {
    return !session_
                .query(
                    "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'mysql' AND TABLE_NAME = "
                    "'rds_configuration'")
                .empty();
  }

  std::string set(std::string_view name, std::string_view value) {
    if (is_rds()) return fmt::format("Set {} to {} in the instance's parameter group.", name, value);
    if (!version_.mariadb && version_.number >= 80000)
      return fmt::format("SET PERSIST {} = {};", name, value);
    return fmt::format("SET GLOBAL {0} = {1}; and put {0}={1} under [mysqld] in my.cnf.", name, value);
  }

  // A server that lacks the variable has nothing to set.
  void expect(const std::string& subject, const std::string& name, const std::string& wanted, Grade otherwise,
              std::string_view harm) {
    if (!values_.contains(name)) return;
    if (values_[name] == wanted) return findings_.pass(subject, fmt::format("{} is {}.", name, wanted));
    findings_.add(otherwise, subject, fmt::format("{} is {}, so {}.", name, values_[name], harm),
                  set(name, '\'' + wanted + '\'') + " Then reconnect the writers.");
  }

  Connection& session_;
  Findings& findings_;
  ServerVersion version_;
  std::map<std::string, std::string> values_;
};

}  // namespace

void server_settings(Connection& session, const SourceNeeds& needs, Findings& findings) {
  SettingsCheck check(session, findings);
  check.tls();
  check.binlog();
  check.replication(needs.local_writes_only);
  check.gtids(needs.gtid_mode);
  check.retention();
}

}  // namespace rowcast::check
