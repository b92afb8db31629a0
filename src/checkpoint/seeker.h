#pragma once
#include "replicator/search/locate.h"
#include "replicator/search/scan.h"
#include "rowcast/replicator/pipeline_config.h"
#include "saved_state.h"
#include "skip_report.h"

namespace rowcast {

// Moves a position that is not being streamed from, and takes the schema along.
class Seeker {
 public:
  // With `passed`, it gives an account there of the changes that it leaves out.
  Seeker(SavedState& state, StateStore& store, Source& source, const PipelineConfig& config,
         SkipReport* passed)
      : state_(state), store_(store), source_(source), config_(config), report_(passed) {}

  // Forwards it follows the DDL on the way, and backwards it takes the schema from the history. Where neither
  // is possible the schema starts empty, to be learnt again.
  void move_to(const Location& target);

  // Steps over the one group after the position.
  void skip_group();

 private:
  [[nodiscard]] bool can_read_position();
  void go_back(const Position& from, const Position& target);
  void forget_undecided();
  Position follow(const Scan& scan, bool one_group);
  void start_history_anew(std::string_view reason);

  SavedState& state_;
  StateStore& store_;
  Source& source_;
  const PipelineConfig& config_;
  SkipReport* report_;
};

}  // namespace rowcast
