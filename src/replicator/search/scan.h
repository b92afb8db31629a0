#pragma once
#include <functional>
#include <optional>

#include "rowcast/binlog/group_reader.h"
#include "rowcast/mysql/source.h"

namespace rowcast {

// A side reading of part of the server's binlog.
struct Scan {
  using Visit = std::function<bool(const GroupTracker&, const Step&, const Event&)>;

  Position from;
  Position until;
  bool opens_payloads = false;
  bool verifies_checksums = true;

  // Reads until `until` is reached or `visit` returns false, and returns the last boundary.
  Position run(const Source& source, const Visit& visit) const;
};

// Visits each statement between the two, and reads as few of the rows as it can.
void scan_statements(Source& source, Position from, const Position& until,
                     const std::function<void(const GroupTracker&, const Event&)>& visit);

// A server that shuts down ends a stream just as the end of its binlog does. Throws ConnectionLost.
void require_reached(const Position& reached, const Position& end);

}  // namespace rowcast
