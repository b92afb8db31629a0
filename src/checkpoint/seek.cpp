#include "rowcast/checkpoint/seek.h"

#include <fmt/format.h>

#include "seeker.h"

namespace rowcast {
namespace {

// Whole transactions that are still to be delivered may lie before the one that stopped the daemon.
bool is_stuck_ahead(const Checkpoint& checkpoint) {
  const auto& partial = checkpoint.partial;
  return checkpoint.stuck && partial && partial->rows_delivered == 0 && partial->first_offset == 0;
}

std::string skip_when_reached(SavedState& state, StateStore& store) {
  state.checkpoint.stuck = false;
  state.checkpoint.partial->first_offset = Range::kNothing;
  state.save(store);
  return fmt::format("rowcast will go on from {}, and pass over the changes of the transaction {}.\n",
                     state.checkpoint.position.text(), state.checkpoint.partial->group);
}

}  // namespace

std::string seek(StateStore& store, Source& source, const PipelineConfig& config,
                 const std::string& client_id, const Bound& target) {
  auto state = SavedState::load(store, client_id);
  if (!state) throw Error("The state has no position yet. Start rowcast with --init_position instead.");
  if (std::holds_alternative<std::monostate>(target) && is_stuck_ahead(state->checkpoint)) {
    return skip_when_reached(*state, store);
  }
  const Position before = state->checkpoint.position;
  SkipReport passed(state->history.schema);
  Seeker mover(*state, store, source, config, &passed);
  if (!std::holds_alternative<std::monostate>(target)) {
    source.connect(nullptr);
    mover.move_to(locate(source, target));
  } else if (state->checkpoint.stuck) {
    source.connect(&before);
    mover.skip_group();
  } else {
    throw Error(
        "The transaction after {} is not what stopped rowcast, so there is nothing to skip. To move the "
        "position anyway, use `rowcast seek --to`.",
        before.text());
  }
  state->save(store);
  return fmt::format("Moved the position from {} to {}.\n{}", before.text(),
                     state->checkpoint.position.text(), passed.text());
}

}  // namespace rowcast
