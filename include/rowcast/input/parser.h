#pragma once
#include <functional>
#include <memory>

#include "rowcast/input/input.h"
#include "rowcast/row/plan.h"
#include "rowcast/row/row_map.h"

namespace rowcast {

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
  // In its source transaction, for layouts that say.
  enum class Place { kUnmarked, kInside, kLast };

  Kind kind = Kind::kMarker;
  TableName table;
  RowMap row;  // For a row, and with only the key for a tombstone.
  std::shared_ptr<const Plan> plan;
  bool has_guessed_types = false;
  std::string text;              // The SQL of a statement, what a marker is, or the names of partitions.
  std::string partition_change;  // Such as partition-drop.
  std::int64_t time = 0;         // Of a row, in seconds, or 0.
  // Of a row: a hash of its values and of its place in the source's stream, which only a repeat shares.
  // Empty if the message does not say where it stood.
  std::function<std::uint64_t()> identity;
  Place place = Place::kUnmarked;
  std::optional<std::uint64_t> xid;
  std::optional<std::uint64_t> index;  // In its transaction, counted from 0.
};

// Whether a column's values must stay out of all that is printed, logged or hashed.
using HidesColumn = std::function<bool(const TableName&, std::string_view)>;

// Turns messages in any of the four layouts back into rows. Text is in UTF-8, and labels are text.
class MessageParser {
 public:
  // The columns that a table is known to have, or null. They type the values of layouts that do not.
  using Hints = std::function<std::shared_ptr<const Table>(const TableName&)>;
  using Take = std::function<void(const ParsedChange&)>;
  struct Context {
    Hints hints;
    HidesColumn hides_column = [](const TableName&, std::string_view) { return false; };
    // Is shown each row and tombstone of a topic before its values are read, and may correct a tombstone.
    std::function<void(std::string_view topic, ParsedChange&)> place_in_topic;
  };

  MessageParser();
  explicit MessageParser(Context context);
  ~MessageParser();

  // Each change holds during its call. Both throw DecodeError that says what is wrong with the message.
  void parse(const InputMessage& message, const Take& take);
  // A record that is just a row of `table`, as an insert. A column that it lacks is NULL.
  void parse_flat(const InputMessage& message, const Table& table, const Take& take);

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
};

}  // namespace rowcast
