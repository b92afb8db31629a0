#pragma once
#include <span>

#include "rowcast/delivery/findings.h"
#include "rowcast/mysql/source.h"
#include "rowcast/row/filter.h"
#include "rowcast/schema/schema_file.h"
#include "rowcast/state/state_store.h"
#include "rowcast/transform/projection.h"

// What `rowcast check` tests besides the destination. None publishes a row or moves a position. Each may
// throw what stops it.
namespace rowcast::check {

// What the daemon's options ask of a server.
struct SourceNeeds {
  const Filter& filter;
  const Transforms& transforms;
  bool gtid_mode = false;
  bool local_writes_only = false;
  bool is_for_copy = false;
  const SchemaFile* given_schema = nullptr;
};

// Returns whether any of them can stream.
bool servers(std::span<const Endpoint> endpoints, const SourceNeeds& needs, Findings& findings);

// `store` is open for reading. Without a `source`, the position is not looked up.
void state(const StateConfig& config, StateStore& store, const std::optional<Coordinates>& init_position,
           Source* source, Findings& findings);

}  // namespace rowcast::check
