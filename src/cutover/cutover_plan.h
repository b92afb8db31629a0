#pragma once
#include "rowcast/destinations/sql/constraints.h"
#include "rowcast/destinations/sql/copy.h"
#include "source_survey.h"

namespace rowcast {

struct PlannedStep {
  TableName table;  // This is the source's name.
  sql::ConstraintStep step;
};

// Returns the steps that the copy still needs, in order, and adds what it cannot get to `omissions`. It only
// reads the copy.
std::vector<PlannedStep> plan_cutover(const SourceSurvey& survey, sql::Copy& copy,
                                      const sql::CopyConfig& config, sql::ConstraintWriter& writer,
                                      Omissions& omissions);

}  // namespace rowcast
