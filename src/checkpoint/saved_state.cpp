#include "saved_state.h"

namespace rowcast {

std::optional<SavedState> SavedState::load(StateStore& store, const std::string& client_id) {
  auto checkpoint = store.checkpoint();
  if (!checkpoint) return std::nullopt;
  if (checkpoint->client_id != client_id) {
    throw Error(
        "The state directory holds the position of client_id \"{}\", not \"{}\". Give each client its own "
        "state_dir.",
        checkpoint->client_id, client_id);
  }
  SavedState state{std::move(*checkpoint)};
  state.load_schema(store, state.checkpoint.schema_id);
  state.history.capture_pending = state.checkpoint.capture_pending;
  return state;
}

void SavedState::load_schema(StateStore& store, std::uint64_t id) {
  history = {.schema = Schema(checkpoint.lower_case_table_names),
             .id = id,
             .capture_pending = true,
             .has_unconfirmed_tables = checkpoint.has_unconfirmed_tables};
  store.load_schema(id, history.schema);
}

void SavedState::save(StateStore& store) {
  checkpoint.schema_id = history.id;
  checkpoint.capture_pending = history.capture_pending;
  store.save(checkpoint, std::exchange(history.unsaved, {}));
}

}  // namespace rowcast
