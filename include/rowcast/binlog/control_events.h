#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/base/server_version.h"
#include "rowcast/binlog/event.h"
#include "rowcast/binlog/position.h"

// The events that hold no rows. Every reader throws DecodeError, and its result may borrow from the body.
namespace rowcast {

struct FormatDescription {
  ServerVersion server;
  bool checksums = false;
};

// `body` still has its checksum, which this one event carries on every server that knows of checksums.
FormatDescription read_format_description(Bytes body);

Coordinates read_rotate(Bytes body);

struct QueryEvent {
  std::uint32_t thread_id = 0;
  std::uint16_t error_code = 0;
  Bytes status;
  std::string_view database;
  std::string_view sql;
};

// Also takes LOAD DATA's event, and MariaDB's compressed one, which is expanded into `inflated`.
QueryEvent read_query(const Event& event, Buffer& inflated);

// The settings of the session that ran a statement.
struct SessionSettings {
  std::uint64_t sql_mode = 0;
  std::uint16_t client_collation = 0;  // 0 if not logged.
  std::uint16_t server_collation = 0;
  std::vector<std::uint16_t> default_collations;  // They stand in for their charsets' own defaults.
  std::optional<bool> explicit_defaults_for_timestamp;
  // All that the statement may have changed, by MySQL's account. Empty if it gives none, or they were too
  // many.
  std::optional<std::vector<std::string>> accessed_databases;
  bool changed_dictionary = false;  // MySQL 8 says so of DDL that took effect in a transactional engine.
  std::optional<std::uint8_t> unknown_code;  // Of a setting that hides those after it.
};

SessionSettings read_session_settings(const QueryEvent& query, ServerVersion server);

// Takes the plain and the tagged event.
void read_mysql_gtid(const Event& event, Gtid& gtid);
// In microseconds, at the original source. 0 before MySQL 8, and for a tagged event.
std::uint64_t read_commit_time(const Event& gtid_event);

struct MariadbGroupFlags {
  bool standalone = false;  // One statement, with no COMMIT.
  bool prepares_xa = false;
  bool has_no_effect = false;  // The start or the rollback of an ALTER that is logged in two phases.
};

MariadbGroupFlags read_mariadb_gtid(const Event& event, Gtid& gtid);

// The set with which a file starts: MySQL's PREVIOUS_GTIDS or MariaDB's GTID_LIST.
GtidSet read_earlier_gtids(const Event& event);

struct XaPrepare {
  bool one_phase = false;
  std::string xid;  // It is spelt as in XA COMMIT, in lower case.
};

XaPrepare read_xa_prepare(Bytes body);

// The statement behind the rows that follow: ROWS_QUERY or ANNOTATE_ROWS.
std::string_view read_rows_query(const Event& event);

std::string_view read_incident_message(Bytes body);

}  // namespace rowcast
