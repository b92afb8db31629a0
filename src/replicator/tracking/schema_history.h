#pragma once
#include <utility>
#include <vector>

#include "rowcast/state/state_store.h"

namespace rowcast {

// The schema at the position, and those of its versions that are not saved yet.
struct SchemaHistory {
  Schema schema = Schema();
  std::uint64_t id = 0;
  std::vector<SchemaVersion> unsaved;
  // Set after a start at an old position, until the tables that the binlog did not define have been read.
  bool capture_pending = false;
  bool has_unconfirmed_tables = false;  // The capture must then replace all definitions.

  // The id that the schema has with its open edits.
  [[nodiscard]] std::uint64_t current_id() const { return id + (schema.has_edits() ? 1 : 0); }

  // Makes the open edits, if there are any, a version that holds from `position`.
  void commit(const Position& position) {
    if (schema.has_edits()) unsaved.push_back({++id, position, schema.commit()});
  }
};

}  // namespace rowcast
