#include "cutover_plan.h"

#include "rowcast/base/text.h"
#include "table_planner.h"

namespace rowcast {
namespace {

using TablePlanners = std::map<TableName, TablePlanner>;

// A server that ignores the case of names may spell a parent in another way than the table itself.
TablePlanner* find_parent(TablePlanners& planners, const TableName& name, const sql::CopyConfig& config) {
  auto found = planners.find(name);
  if (found == planners.end() && config.captures(name)) {
    found = std::ranges::find_if(planners, [&](const auto& entry) {
      return equals_ignoring_case(entry.first.quoted(), name.quoted());
    });
  }
  return found == planners.end() ? nullptr : &found->second;
}

}  // namespace

std::vector<PlannedStep> plan_cutover(const SourceSurvey& survey, sql::Copy& copy,
                                      const sql::CopyConfig& config, sql::ConstraintWriter& writer,
                                      Omissions& omissions) {
  PlanningContext context{config, survey.server, copy.session().idle(), writer, omissions};
  TablePlanners planners;
  for (const SourceTable& source : survey.tables) {
    if (auto target = copy.find(source.table.name)) {
      planners.try_emplace(source.table.name, context, source, std::move(target));
    } else {
      omissions.push_back({source.table.name, "the table", "it is not in the copy yet"});
    }
  }
  for (auto& [name, planner] : planners) {
    for (const ForeignKey& key : planner.source().foreign_keys)
      planner.add_foreign_key(key, find_parent(planners, key.parent, config));
  }
  std::vector<PlannedStep> steps;
  const auto add = [&](const TableName& table, sql::ConstraintWriter::Steps more) {
    for (sql::ConstraintStep& step : more) steps.push_back({table, std::move(step)});
  };
  for (const auto& [name, planner] : planners) {
    add(name, writer.table_steps(planner.rules()));
    add(name, planner.index_steps());
  }
  for (const auto& [name, planner] : planners) add(name, writer.foreign_key_steps(planner.rules()));
  return steps;
}

}  // namespace rowcast
