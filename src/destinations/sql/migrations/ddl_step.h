#pragma once
#include <string>
#include <vector>

#include "rowcast/schema/table.h"

namespace rowcast::sql {

// A refusal of a step that is only wanted gives a warning.
enum class StepNeed { kRequired, kWanted };

// One statement of DDL, with the table whose definition shows whether it has run. One that changes no
// definition may run twice.
struct DdlStep {
  std::string text;
  TableName target_name;
  std::vector<std::string> before;  // These surround it. They may run twice, and may be empty.
  std::string after;
  std::string probe;  // If it is given, this query's answer shows whether it has run.
  StepNeed need = StepNeed::kRequired;
};

using DdlSteps = std::vector<DdlStep>;

inline void append_steps(DdlSteps more, DdlSteps& steps) {
  steps.insert(steps.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace rowcast::sql
