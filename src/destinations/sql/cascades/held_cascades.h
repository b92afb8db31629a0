#pragma once
#include <deque>
#include <set>

#include "damaged_tables.h"
#include "descent.h"

namespace rowcast::sql {

// The snapshot of a table without a key holds the stream's changes back, and at its end sends those that its
// SELECT has not seen. This holds the cascades into that table too, and gives each its place among them.
//
// A cascade before a change that the SELECT has seen was seen as well, and is dropped. It is not known for
// the cascades just after the last such change, but they may all run twice, unless one of them gives rows a
// key that an earlier one has taken away.
class HeldCascades {
 public:
  struct Held {
    CascadeGraph graph;  // It has only the child.
    CascadeLink link;
    KeyEffects changes;
    std::int64_t microseconds = 0;
    std::uint64_t next_change = UINT64_MAX;  // This is the seqno of the first held change after it.
  };

  explicit HeldCascades(DamagedTables& damaged) : damaged_(damaged) {}

  void start(const TableName& table) { table_ = table; }
  // Any cascade that is still held is lost, and damages the table.
  void stop();
  [[nodiscard]] bool is_for(const TableName& table) const { return table_ == table; }
  // Whether a cascade into the table is held, and is then exact unless the holding stops.
  [[nodiscard]] bool takes(const CascadeTable& table) const;

  void add(const CascadeTable& table, const CascadeLink& link, const CopiedKey& key, KeyEffects changes,
           std::int64_t microseconds);
  // It must hear of each change that the snapshot holds back, after the cascades before it.
  void note_change(std::uint64_t seqno);
  // Returns the cascades that go just before the held change with that seqno. The highest number stands for
  // the snapshot's end.
  [[nodiscard]] std::vector<Held> release(std::uint64_t seqno);

 private:
  [[nodiscard]] bool reuses_key(const CopiedKey& key, const KeyEffects& changes) const;

  DamagedTables& damaged_;
  std::optional<TableName> table_;
  std::deque<Held> held_;
  std::set<std::string> vacated_;  // These are the parts of the cascades' keys since the last held change.
  std::size_t keys_ = 0;
};

}  // namespace rowcast::sql
