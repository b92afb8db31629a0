#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rowcast/row/plan.h"
#include "rowcast/row/row_map.h"

namespace rowcast {

// What a reader finds in a message of any format.
struct ParsedChange {
  enum class Kind {
    kRow,
    kTombstone,
    kStatement,
    kTruncate,
    kSnapshotStart,
    kSnapshotEnd,
    kMarker,
    kPartitions
  };
  // Says where a row stands in its source transaction, if the format tells.
  enum class Place { kUnmarked, kInside, kLast };

  Kind kind = Kind::kMarker;
  TableName table;
  RowMap row;  // It is set for a row. For a tombstone it has only the key.
  std::shared_ptr<const Plan> plan;
  bool has_guessed_types = false;
  // A format that sends a change of key as a delete and an insert gives both this hash of their place.
  std::optional<std::uint64_t> place_in_source;
  std::string text;              // The SQL of a statement, what a marker is, or the names of partitions.
  std::string partition_change;  // This is a type of message, such as partition-drop.
  std::int64_t time = 0;         // This is a row's time in seconds, or 0.
  std::int64_t time_us = 0;      // This is any change's time, as exactly as the message tells, or 0.
  // Gives a hash of a row's values and its place in the source's stream, which only a repeat shares.
  // It is empty if the message does not say where the row stood.
  std::function<std::uint64_t()> identity;
  Place place = Place::kUnmarked;
  std::optional<std::uint64_t> xid;
  std::optional<std::uint64_t> index;  // This is a row's index in its transaction, from 0.
};

}  // namespace rowcast
