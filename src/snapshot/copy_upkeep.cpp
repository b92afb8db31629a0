#include "copy_upkeep.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/schema/quoted_name.h"
#include "table_snapshot.h"

namespace rowcast {
namespace {

// Reads the list of UNION=(`a`,`db`.`b`), which the server writes after the columns and before any comment.
std::vector<TableName> union_of(std::string_view definition, const std::string& database) {
  constexpr std::string_view kClause = " UNION=(";
  const std::size_t clause = definition.find(kClause, definition.find("\n)"));
  std::vector<TableName> members;
  if (clause == std::string_view::npos) return members;
  std::string_view rest = definition.substr(clause + kClause.size());
  while (rest.starts_with('`')) {
    members.push_back(take_quoted_table_name(rest, database));
    if (rest.starts_with(',')) rest.remove_prefix(1);
  }
  return members;
}

void warn_of_remote_rows(const Table& table) {
  constexpr std::string_view kEngines[] = {"federated", "spider", "connect", "sphinx"};
  if (std::ranges::count(kEngines, table.engine) == 0) return;
  log::warn_once(
      fmt::format("{} has the engine {}, whose rows lie outside this server. Its copy gets only the changes "
                  "that are made "
                  "through this table. Copy it from where the rows are, and exclude it here with the filter.",
                  table.name.quoted(), table.engine));
}

}  // namespace

void CopyUpkeep::observe(const RowRun& run) {
  note_write(run.table->plan.table->name);
  CopyFilter& filter = filters_.of(*run.table, [&](const auto& projection) {
    return std::make_unique<CopyFilter>(config_.filter, config_.transforms, *projection->plan);
  });
  if (filter.passes_all()) return;
  for (const RowMap& row : run.rows()) {
    if (filter.apply(row).doubt != CopyFilter::Doubt::kNone) reread(row);
  }
}

void CopyUpkeep::reread(const RowMap& row) {
  const Table& table = *row.plan->table;
  const std::vector<std::size_t> columns = table.row_key();
  KeyLiterals key;
  if (columns.empty() || !read_key(*row.plan, columns, row.after, row.before, key)) return refill(table.name);
  std::vector<std::string> names;
  for (const std::size_t column : columns) names.push_back(table.columns[column].name);
  // The first job may be under way, and would never end if it got every new key.
  std::deque<SnapshotJob>& jobs = progress_.jobs;
  auto job = std::find_if(jobs.begin() + (jobs.empty() ? 0 : 1), jobs.end(), [&](const SnapshotJob& each) {
    return each.table == table.name && each.request == 0 && (!each.only_rereads || each.key_columns == names);
  });
  if (job == jobs.end()) {
    progress_.add({.table = table.name, .key_columns = names, .scanned = true, .only_rereads = true});
    job = std::prev(jobs.end());
  }
  if (!job->only_rereads) return;
  job->rereads.insert(std::move(key));
  // Every checkpoint holds the keys.
  if (job->rereads.size() > TableSnapshot::kMostRereads) *job = {.id = job->id, .table = job->table};
}

void CopyUpkeep::refill(const TableName& table) {
  const bool is_waiting = std::ranges::any_of(progress_.jobs, [&](const SnapshotJob& job) {
    return job.table == table && job.request == 0 && !job.started && !job.only_rereads;
  });
  if (!is_waiting && config_.filter.may_copy(table)) progress_.add({.table = table});
}

void CopyUpkeep::note_write(const TableName& table) {
  if (sharing_rows_.empty()) return;
  const auto found = sharing_rows_.find(schema_.key_of(table));
  if (found == sharing_rows_.end()) return;
  for (const TableName& other : found->second) {
    refill(other);
    if (!is_merge_table(table)) continue;
    for (const TableName& neighbour : sharing_rows_.at(schema_.key_of(other))) {
      if (schema_.key_of(neighbour) != found->first) refill(neighbour);
    }
  }
}

bool CopyUpkeep::is_merge_table(const TableName& name) const {
  const auto table = schema_.find(name);
  return table && table->engine == "mrg_myisam";
}

void CopyUpkeep::observe(const Statement& statement) {
  for (const TableName& name : statement.written) note_write(name);
  for (const NameEffect& effect : statement.effects) {
    for (const TableName& name : {effect.name, effect.new_name}) {
      note_write(name);
      if (!is_merge_table(name)) continue;
      // It may have other members now.
      unlearnt_.insert(name);
      refill(name);
    }
  }
}

// What was known stays, since the server tells of today and the stream may be behind.
void CopyUpkeep::learn_merge_tables() {
  if (!knows_merge_tables_) {
    for (auto table = schema_.table_after({}); table; table = schema_.table_after(table->name)) {
      if (is_merge_table(table->name)) learn_members(table->name);
      if (config_.filter.may_copy(table->name)) warn_of_remote_rows(*table);
    }
    knows_merge_tables_ = true;
  }
  for (; !unlearnt_.empty(); unlearnt_.erase(unlearnt_.begin())) {
    learn_members(*unlearnt_.begin());
  }
}

void CopyUpkeep::learn_members(const TableName& merge_table) {
  std::optional<std::string> definition;
  try {
    definition = Catalogue(source_.twin()->sql()).definition_text(merge_table);
  } catch (const QueryError& refusal) {
    // A MERGE table that cannot be opened cannot be written either.
    log::debug("Cannot read the members of {}: {}.", merge_table.quoted(), refusal.what());
  }
  for (const TableName& member : union_of(definition.value_or(""), merge_table.database)) {
    sharing_rows_[schema_.key_of(merge_table)].insert(member);
    sharing_rows_[schema_.key_of(member)].insert(merge_table);
  }
}

}  // namespace rowcast
