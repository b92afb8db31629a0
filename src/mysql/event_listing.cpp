#include "rowcast/mysql/event_listing.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/mysql/streaming_connection.h"
#include "rowcast/schema/table.h"

namespace rowcast {
namespace {

constexpr std::string_view kEventsWithoutStatement[] = {
    "Write_rows", "Update_rows", "Delete_rows",    "Update_rows_partial", "Table_map",  "Rows_query",
    "Xid",        "Gtid",        "Anonymous_Gtid", "Previous_gtids",      "Format_desc"};

// Moves `stretch` on within its file. Returns whether it has come to the start of the next.
bool list_file(StreamingConnection& session, const Coordinates& until, ListedStretch& stretch) {
  constexpr std::uint64_t kSampleEvents = 2000;
  constexpr std::uint64_t kLeastMeanBytes = 1000;
  enum : std::size_t { kOffset = 1, kType = 2, kNextOffset = 4, kInfo = 5 };
  session.execute(
      fmt::format("SHOW BINLOG EVENTS IN {} FROM {}", quote_string(stretch.end.file), stretch.end.offset));
  std::uint64_t sample_start = stretch.end.offset;
  StreamingConnection::Row row;
  const auto field = [&](std::size_t index) {
    return index < row.width && row.values[index] != nullptr
               ? std::string_view(row.values[index], row.sizes[index])
               : "";
  };
  for (std::uint64_t count = 1; stretch.end < until && session.fetch(row); ++count) {
    const std::string_view type = field(kType);
    const std::uint64_t offset = parse_integer<std::uint64_t>(field(kOffset)).value_or(0);
    if (type == "Rotate") {
      stretch.end = {std::string(field(kInfo).substr(0, field(kInfo).rfind(";pos="))),
                     Coordinates::kFirstOffset};
      return true;
    }
    if (std::ranges::count(kEventsWithoutStatement, type) == 0 &&
        (type != "Query" || field(kInfo) != "BEGIN")) {
      stretch.ends_at_statement = type == "Query";
      return false;
    }
    // Past 4 GiB, an event's header has only the low bits of the next one's offset.
    const std::uint64_t next = parse_integer<std::uint64_t>(field(kNextOffset)).value_or(0);
    if (type == "Xid" && next > offset) stretch.end.offset = next;
    if (count % kSampleEvents == 0 &&
        offset - std::exchange(sample_start, offset) < kSampleEvents * kLeastMeanBytes)
      return false;
  }
  return false;
}

}  // namespace

ListedStretch pass_over_rows(Source& source, const Coordinates& from, const Coordinates& until) {
  constexpr std::uint64_t kLeastBytes = std::uint64_t{8} << 20;
  constexpr unsigned kTimeoutSeconds = 60;
  ListedStretch stretch{from};
  const ServerVersion version = source.sql().version();
  const bool is_short =
      from >= until || (from.file == until.file && until.offset - from.offset < kLeastBytes);
  if (is_short || version.mariadb || version.number < 80000) return stretch;
  try {
    StreamingConnection session(source.endpoint(), kTimeoutSeconds);
    session.require_server(source.identity());
    while (list_file(session, until, stretch)) {
    }
  } catch (const QueryError& refusal) {
    log::debug("The server does not list its events: {}", refusal.what());
  }
  return stretch;
}

}  // namespace rowcast
