#pragma once
#include <optional>

#include "replicator/tracking/schema_history.h"

namespace rowcast {

// A checkpoint together with the schema that holds there.
struct SavedState {
  Checkpoint checkpoint;
  SchemaHistory history;

  // Empty if the store has no checkpoint. Throws Error if it belongs to another client.
  static std::optional<SavedState> load(StateStore& store, const std::string& client_id);

  // Takes that version of the schema from the store, as one that may lack tables.
  void load_schema(StateStore& store, std::uint64_t id);
  void save(StateStore& store);
};

}  // namespace rowcast
