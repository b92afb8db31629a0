#include "rowcast/replicator/backlog.h"

#include <algorithm>

#include "rowcast/base/log.h"
#include "rowcast/binlog/table_map.h"
#include "search/locate.h"
#include "search/scan.h"

namespace rowcast {
namespace {

std::chrono::seconds seconds_in(const std::optional<std::string>& text, double unit = 1) {
  return std::chrono::seconds(
      static_cast<std::int64_t>(std::strtod(text.value_or("0").c_str(), nullptr) * unit));
}

// Of the first transaction from there on that changes something outside the state database.
std::optional<std::uint32_t> first_change_time(Source& source, const Position& from, const Position& end,
                                               const std::string& state_database) {
  std::optional<std::uint32_t> time;
  Scan{from, end, true}.run(source, [&](const GroupTracker& tracker, const Step& step, const Event& event) {
    if (step.kind == Step::Kind::kStatement ||
        (step.kind == Step::Kind::kTableMap && read_table_map_head(event.body).database != state_database)) {
      time = tracker.group().timestamp;
    }
    return !time;
  });
  return time;
}

// A file is closed when the next one is made.
std::uint32_t creation_time(Source& source, const Coordinates& file_end) {
  std::uint32_t time = 0;
  Scan{source.position_at({file_end.file, Coordinates::kFirstOffset}), source.position_at(file_end)}.run(
      source, [&](const GroupTracker& tracker, const Step&, const Event&) {
        return (time = tracker.position().file_created) == 0;
      });
  return time;
}

}  // namespace

std::optional<std::chrono::seconds> binlog_retention(Connection& session) {
  try {
    // With no value, RDS purges a file as soon as it is backed up.
    for (const auto& row :
         session.query("SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'")) {
      return seconds_in(row.at(0), 3600);
    }
  } catch (const QueryError&) {
    log::debug("The server has no settings of Amazon RDS that the account can read.");
  }
  std::chrono::seconds longest(0);
  for (const auto& row :
       session.query("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('binlog_expire_logs_auto_purge', "
                     "'binlog_expire_logs_seconds', 'expire_logs_days')")) {
    if (row.at(1) == "OFF") return std::nullopt;
    if (longest.count() == 0) longest = seconds_in(row.at(1), row.at(0) == "expire_logs_days" ? 86400 : 1);
  }
  return longest.count() == 0 ? std::nullopt : std::optional(longest);
}

Backlog measure_backlog(Source& source, const Position& position, const std::string& state_database) {
  Position from = source.adopt(position);
  if (from.at.file.empty()) from = locate(source, *from.gtids).position;
  from = source.position_at(from.at);
  (void)start_of_file_with(source, from.at);
  const std::vector<Coordinates> files = source.files();
  const std::chrono::seconds now = seconds_in(source.sql().query("SELECT UNIX_TIMESTAMP()").at(0).at(0));
  const auto age = [&](std::uint32_t time) {
    return std::max(now - std::chrono::seconds(time), std::chrono::seconds(0));
  };

  Backlog backlog{.end = files.back(), .retention = binlog_retention(source.sql())};
  const auto file = std::ranges::find(files, from.at.file, &Coordinates::file);
  if (const auto time = first_change_time(source, from, source.position_at(backlog.end), state_database)) {
    backlog.lag = age(*time);
    for (auto later = file; later != files.end(); ++later) backlog.bytes_behind += later->offset;
    backlog.bytes_behind -= std::min(backlog.bytes_behind, from.at.offset);
  }
  backlog.until_purge = backlog.retention;
  if (backlog.retention && files.end() - file > 1) {
    *backlog.until_purge -= std::min(*backlog.retention, age(creation_time(source, file[1])));
  }
  return backlog;
}

}  // namespace rowcast
