#pragma once
#include <chrono>
#include <optional>

#include "rowcast/mysql/source.h"

namespace rowcast {

// How a position stands to the server's binlog.
struct Backlog {
  Coordinates end;
  std::uint64_t bytes_behind = 0;
  // The age of the first transaction after the position, by the server's clock; zero if there is none.
  std::chrono::seconds lag{0};
  // How long the server keeps a file after closing it; empty if it has no such limit.
  std::optional<std::chrono::seconds> retention;
  // The least time until the server may purge the position's file.
  std::optional<std::chrono::seconds> until_purge;
};

// Transactions that only write to `state_database` are no lag. Throws BinlogRefused if the position is gone.
Backlog measure_backlog(Source& source, const Position& position, const std::string& state_database);

// By the server's settings, or Amazon RDS's.
std::optional<std::chrono::seconds> binlog_retention(Connection& session);

}  // namespace rowcast
