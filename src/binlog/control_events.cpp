#include "rowcast/binlog/control_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "rowcast/base/error.h"
#include "rowcast/binlog/inflate.h"
#include "varint.h"

namespace rowcast {
namespace {

enum class StatusCode : std::uint8_t {
  kFlags = 0,
  kSqlMode = 1,
  kOldCatalog = 2,
  kAutoIncrement = 3,
  kCharsets = 4,
  kTimeZone = 5,
  kCatalog = 6,
  kTimeNames = 7,
  kDatabaseCharset = 8,
  kTablesForUpdate = 9,
  kBytesWritten = 10,
  kInvoker = 11,
  kAccessedDatabases = 12,
  kMicroseconds = 13,
  kExplicitDefaults = 16,
  kDdlXid = 17,
  kUtf8mb4Collation = 18,
  kRequiresPrimaryKey = 19,
  kTableEncryption = 20,
  // MariaDB's own.
  kMariadbMicroseconds = 128,
  kMariadbXid = 129,
  kAlterPhase = 130,
  kDefaultCollations = 131,
};

void skip_short_text(ByteReader& reader) { reader.skip(reader.u8("status text size"), "status text"); }

std::optional<std::vector<std::string>> read_database_names(ByteReader& reader) {
  constexpr std::uint8_t kMostListed = 16;
  const std::uint8_t count = reader.u8("database count");
  if (count > kMostListed) return std::nullopt;
  std::vector<std::string> names(count);
  for (std::string& name : names) {
    while (const std::uint8_t byte = reader.u8("database name")) name += static_cast<char>(byte);
  }
  return names;
}

// Returns false for a code whose size is unknown. Codes come in any order.
bool skip_status_value(StatusCode code, ByteReader& reader, ServerVersion server) {
  using enum StatusCode;
  constexpr std::pair<StatusCode, std::size_t> kFixedSizes[] = {
      {kAutoIncrement, 4},   {kTimeNames, 2},          {kDatabaseCharset, 2}, {kTablesForUpdate, 8},
      {kBytesWritten, 4},    {kMicroseconds, 3},       {kMariadbXid, 8},      {kRequiresPrimaryKey, 1},
      {kTableEncryption, 1}, {kMariadbMicroseconds, 3}};
  constexpr std::uint8_t kEndsAlter = 4 | 8;  // A commit or a rollback, which names its start.
  // Forks of MySQL give these codes meanings of their own.
  if (code >= kMariadbMicroseconds && !server.mariadb) return false;
  switch (code) {
    case kInvoker:
      skip_short_text(reader);
      [[fallthrough]];
    case kTimeZone:
    case kCatalog:
      skip_short_text(reader);
      return true;
    case kOldCatalog:
      skip_short_text(reader);
      reader.skip(1, "catalog name end");
      return true;
    case kAlterPhase:
      if ((reader.u8("ALTER phase") & kEndsAlter) != 0) reader.skip(8, "ALTER start");
      return true;
    default:
      const auto* fixed = std::ranges::find(kFixedSizes, code, &std::pair<StatusCode, std::size_t>::first);
      if (fixed != std::end(kFixedSizes)) reader.skip(fixed->second, "status value");
      return fixed != std::end(kFixedSizes);
  }
}

// Numbered fields of variable-length integers, of which the first four are the GTID.
void read_tagged_gtid(ByteReader& reader, Gtid& gtid) {
  for (const char* field : {"GTID format", "GTID size", "last required GTID field"})
    read_varint(reader, field);
  const auto expect_field = [&](std::uint64_t id) {
    if (read_varint(reader, "GTID field id") != id) throw DecodeError("a tagged GTID lacks field {}", id);
  };
  expect_field(0);
  read_varint(reader, "GTID flags");
  expect_field(1);
  for (std::uint8_t& byte : gtid.source.uuid) byte = static_cast<std::uint8_t>(read_varint(reader, "UUID"));
  expect_field(2);
  gtid.number = read_varint(reader, "GTID number") >> 1;  // The low bit is a sign.
  expect_field(3);
  gtid.source.tag = reader.text(read_varint(reader, "GTID tag size"), "GTID tag");
  if (!GtidSource::is_tag(gtid.source.tag)) throw DecodeError("a GTID tag is malformed");
}

}  // namespace

FormatDescription read_format_description(Bytes body) {
  constexpr std::uint16_t kBinlogVersion = 4;
  constexpr std::size_t kTrailerSize = 5;  // The algorithm and the checksum.
  ByteReader reader(body);
  const std::uint16_t version = reader.u16("binlog version");
  const ServerVersion server = ServerVersion::parse(reader.text(50, "server version"));
  reader.skip(4, "creation time");
  if (version != kBinlogVersion || reader.u8("header size") != EventHeader::kSize || server.number < 50000) {
    throw DecodeError("the format description is not one of MySQL or MariaDB");
  }
  const std::uint32_t first_with_trailer = server.mariadb ? 50300 : 50601;
  if (server.number < first_with_trailer) return {server, false};
  if (reader.size() < kTrailerSize) throw DecodeError("the format description has no checksum");
  const std::uint8_t algorithm = body[body.size() - kTrailerSize];
  if (algorithm > 1) throw DecodeError("checksum algorithm {} is unknown", algorithm);
  return {server, algorithm == 1};
}

Coordinates read_rotate(Bytes body) {
  ByteReader reader(body);
  const std::uint64_t offset = reader.u64("next offset");
  return {std::string(as_text(reader.rest())), offset};
}

QueryEvent read_query(const Event& event, Buffer& inflated) {
  ByteReader reader(event.body);
  QueryEvent query{.thread_id = reader.u32("thread id")};
  reader.skip(4, "execution time");
  const std::uint8_t database_size = reader.u8("database name size");
  query.error_code = reader.u16("error code");
  const std::uint16_t status_size = reader.u16("status size");
  if (event.header.type == EventType::kExecuteLoadQuery) reader.skip(13, "LOAD DATA header");
  query.status = reader.take(status_size, "session status");
  query.database = reader.text(database_size, "database name");
  if (reader.u8("database name end") != 0) throw DecodeError("a statement's database name has no end");
  query.sql = as_text(reader.rest());
  if (event.header.type == EventType::kCompressedQuery) {
    inflated.clear();
    inflate_event_block(reader.rest(), inflated);
    query.sql = inflated.text();
  }
  return query;
}

SessionSettings read_session_settings(const QueryEvent& query, ServerVersion server) {
  constexpr std::uint32_t kMariadbExplicitDefaults = 1 << 24;
  SessionSettings settings;
  for (ByteReader reader(query.status); !reader.empty();) {
    const StatusCode code{reader.u8("status code")};
    if (code == StatusCode::kFlags) {
      const bool explicit_defaults = (reader.u32("session flags") & kMariadbExplicitDefaults) != 0;
      if (server.mariadb) settings.explicit_defaults_for_timestamp = explicit_defaults;
    } else if (code == StatusCode::kSqlMode) {
      settings.sql_mode = reader.u64("sql_mode");
    } else if (code == StatusCode::kCharsets) {
      settings.client_collation = reader.u16("client charset");
      reader.skip(2, "connection collation");
      settings.server_collation = reader.u16("server collation");
    } else if (code == StatusCode::kExplicitDefaults) {
      settings.explicit_defaults_for_timestamp = reader.u8("explicit_defaults_for_timestamp") != 0;
    } else if (code == StatusCode::kAccessedDatabases) {
      settings.accessed_databases = read_database_names(reader);
    } else if (code == StatusCode::kUtf8mb4Collation) {
      settings.default_collations.push_back(reader.u16("utf8mb4 collation"));
    } else if (code == StatusCode::kDefaultCollations && server.mariadb) {
      for (std::uint8_t left = reader.u8("collation count"); left > 0; --left) {
        reader.skip(2, "charset");
        settings.default_collations.push_back(reader.u16("default collation"));
      }
    } else if (code == StatusCode::kDdlXid) {
      reader.skip(8, "xid");
      settings.changed_dictionary = true;
    } else if (!skip_status_value(code, reader, server)) {
      settings.unknown_code = static_cast<std::uint8_t>(code);
      break;
    }
  }
  return settings;
}

void read_mysql_gtid(const Event& event, Gtid& gtid) {
  ByteReader reader(event.body);
  gtid.mariadb = false;
  if (event.header.type == EventType::kTaggedGtid) {
    read_tagged_gtid(reader, gtid);
  } else {
    reader.skip(1, "GTID flags");
    std::ranges::copy(reader.take(gtid.source.uuid.size(), "UUID"), gtid.source.uuid.begin());
    gtid.source.tag.clear();
    gtid.number = reader.u64("GTID number");
  }
  if (gtid.number == 0 || gtid.number >= std::numeric_limits<std::int64_t>::max()) {
    throw DecodeError("GTID number {} is out of range", gtid.number);
  }
}

std::uint64_t read_commit_time(const Event& gtid_event) {
  constexpr std::size_t kFirstAt = 42;
  constexpr std::size_t kBytes = 7;
  constexpr std::uint64_t kOriginalFollows = std::uint64_t{1} << 55;
  const auto time_at = [&](std::size_t at) {
    std::uint64_t time = 0;
    if (gtid_event.body.size() >= at + kBytes) std::memcpy(&time, &gtid_event.body[at], kBytes);
    return time;
  };
  const std::uint64_t immediate = gtid_event.header.type == EventType::kTaggedGtid ? 0 : time_at(kFirstAt);
  return (immediate & kOriginalFollows) != 0 ? time_at(kFirstAt + kBytes) : immediate;
}

MariadbGroupFlags read_mariadb_gtid(const Event& event, Gtid& gtid) {
  enum : std::uint8_t { kStandalone = 1, kHasCommitId = 2, kPreparesXa = 64, kCompletesXa = 128 };
  enum : std::uint8_t { kStartsAlter = 2, kRollsBackAlter = 8 };
  ByteReader reader(event.body);
  gtid.mariadb = true;
  gtid.server_id = event.header.server_id;
  gtid.number = reader.u64("GTID number");
  gtid.domain = reader.u32("GTID domain");
  const std::uint8_t flags = reader.u8("GTID flags");
  if ((flags & kHasCommitId) != 0) reader.skip(8, "commit id");
  const bool has_extra_flags = (flags & (kPreparesXa | kCompletesXa)) == 0 && !reader.empty();
  const std::uint8_t extra_flags = has_extra_flags ? reader.u8("extra GTID flags") : 0;
  return {.standalone = (flags & kStandalone) != 0,
          .prepares_xa = (flags & kPreparesXa) != 0,
          .has_no_effect = (extra_flags & (kStartsAlter | kRollsBackAlter)) != 0};
}

GtidSet read_earlier_gtids(const Event& event) {
  if (event.header.type == EventType::kPreviousGtids) return GtidSet::decode(event.body);
  constexpr std::uint32_t kCountMask = (1 << 28) - 1;
  ByteReader reader(event.body);
  GtidSet set;
  Gtid gtid{.mariadb = true};
  // Each domain's latest GTID is listed after those of its other servers.
  for (std::uint32_t left = reader.u32("GTID count") & kCountMask; left > 0; --left) {
    gtid.domain = reader.u32("GTID domain");
    gtid.server_id = reader.u32("GTID server");
    gtid.number = reader.u64("GTID number");
    set.add(gtid);
  }
  return set;
}

XaPrepare read_xa_prepare(Bytes body) {
  ByteReader reader(body);
  const bool one_phase = reader.u8("XA phase") != 0;
  const std::uint32_t format = reader.u32("XA format id");
  const std::uint32_t global_size = reader.u32("XA id size");
  const std::uint32_t branch_size = reader.u32("XA branch size");
  const Bytes global = reader.take(global_size, "XA id");
  const Bytes branch = reader.take(branch_size, "XA branch");
  return {one_phase,
          fmt::format("x'{:02x}',x'{:02x}',{}", fmt::join(global, ""), fmt::join(branch, ""), format)};
}

std::string_view read_rows_query(const Event& event) {
  ByteReader reader(event.body);
  if (event.header.type == EventType::kRowsQuery) reader.skip(1, "statement size");  // It wraps at 256.
  return as_text(reader.rest());
}

std::string_view read_incident_message(Bytes body) {
  ByteReader reader(body);
  reader.skip(2, "incident type");
  return reader.empty() ? std::string_view() : reader.text(reader.u8("message size"), "incident message");
}

}  // namespace rowcast
