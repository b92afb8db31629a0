#pragma once
#include <deque>

#include "name_trace.h"
#include "rowcast/mysql/source.h"

namespace rowcast {

// The DDL between some position and the end of the server's binlog. Each stretch is read only once.
class DdlLookahead {
 public:
  DdlLookahead(Source& source, Schema& schema) : source_(source), schema_(schema) {}

  // Covers the stretch from the boundary `from` to `end`, and forgets what lies before it.
  void read(const Position& from, const Coordinates& end);

  // Of what has been read, the statements at or after `start`.
  [[nodiscard]] NameTrace trace_from(const Coordinates& start) const;
  // It also has statements that the stream has passed.
  [[nodiscard]] const NameTrace& all_read() const { return all_read_; }
  // Gives trace_from(start).destination_of(name), without a walk for the usual, untouched name.
  [[nodiscard]] std::optional<TableName> destination_of(const TableName& name,
                                                        const Coordinates& start) const;
  // Takes out of the schema whatever they name, and the foreign keys of its children. Returns those names.
  std::vector<TableName> forget_names_from(const Coordinates& start);

 private:
  struct Logged {
    Coordinates at;
    NameEffect effect;
  };

  void doubt_children(const TableName& parent);

  Source& source_;
  Schema& schema_;
  Coordinates read_from_;
  Position read_until_;
  std::deque<Logged> effects_;
  NameTrace all_read_;
};

}  // namespace rowcast
