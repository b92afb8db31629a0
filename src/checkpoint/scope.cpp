#include "scope.h"

#include <algorithm>

namespace rowcast {

void claim_checkpoint(Checkpoint& kept, const std::optional<SavedState>& local, const DaemonConfig& config) {
  if (local && local->checkpoint.history == kept.history) return;
  if (std::ranges::find_first_of(kept.scopes, config.scopes) != kept.scopes.end()) return;
  const Coordinates& own = (local ? local->checkpoint : kept).position.at;
  // Where a checkpoint names no scope, only a state at another position shows that there are two pipelines.
  if (kept.scopes.empty() && own == kept.position.at) return;
  if (config.init_position && (own.file.empty() || own == *config.init_position)) {
    kept.init_position.clear();  // The other pipeline may have applied the same one.
    return;
  }
  if (local) {
    throw Error(
        "Another pipeline has written its position to {} under this one's client_id \"{}\". Start that one "
        "with a client_id and a state_dir of its own and --init_position={}, and then this one with "
        "--init_position={}.",
        config.destination, config.client_id, kept.position.at.text(), own.text());
  }
  throw Error(
      "There is a position for the client_id \"{}\" in {}, from a pipeline with another filter or topic. "
      "Give "
      "each pipeline a client_id of its own. If this is that pipeline, and it has lost its state, start it "
      "once "
      "with --init_position={}.",
      config.client_id, config.destination, own.text());
}

}  // namespace rowcast
