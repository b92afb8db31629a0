#include <algorithm>

#include "ddl.h"
#include "foreign_key_rules.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

using enum NameEffect::Kind;

bool changes_primary_key(const TableEdits& edits) {
  const auto names_it = [](const std::string& name) { return equals_ignoring_case(name, "PRIMARY"); };
  return std::ranges::any_of(edits.dropped_keys, names_it) ||
         std::ranges::any_of(edits.dropped_constraints, names_it) ||
         std::ranges::any_of(edits.keys,
                             [](const KeySpec& spec) { return spec.key.kind == KeyKind::kPrimary; });
}

bool redefines(const TableEdits& edits) {
  const auto beyond_default = [](const ColumnEdit& edit) { return edit.kind != ColumnEdit::Kind::kDefault; };
  return !edits.columns.empty() || std::ranges::any_of(edits.column_edits, beyond_default) ||
         changes_primary_key(edits) || edits.charset.given() || edits.convert_to.given() ||
         edits.system_versioned.has_value() || edits.sequence.has_value() || !edits.period_columns.empty() ||
         edits.drops_period;
}

bool leaves_foreign_keys(const Ddl& ddl) {
  const TableEdits& edits = ddl.edits;
  return !ddl.failure && edits.foreign_keys.empty() && edits.dropped_foreign_keys.empty() &&
         edits.dropped_constraints.empty() && Renaming(ddl.name, ddl.name, edits).columns.empty();
}

void describe_renames(const Ddl& ddl, Statement& statement) {
  if (ddl.context.error_code == 0) statement.renames = ddl.renames;
  for (const auto& [from, to] : ddl.renames) {
    if (ddl.conditional || ddl.failure) {
      // It may not have happened.
      statement.effects.push_back({kRedefines, from});
      statement.effects.push_back({kRedefines, to});
    } else {
      statement.effects.push_back({kRenames, from, to});
    }
  }
}

void describe_create_table(const Ddl& ddl, Statement& statement) {
  statement.effects.push_back({.kind = ddl.conditional ? kTouches : kRedefines,
                               .name = ddl.name,
                               .keeps_foreign_keys = ddl.conditional});
  if (ddl.conditional) statement.reads.push_back(ddl.name);
  if (ddl.selects) statement.written = {ddl.name};
  if (ddl.like) {
    statement.reads.push_back(*ddl.like);
  } else if (ddl.edits.charset.named == nullptr) {
    statement.reads.push_back({ddl.name.database, {}});
  }
}

void describe_alter_table(const Ddl& ddl, Statement& statement) {
  const TableEdits& edits = ddl.edits;
  statement.effects.push_back({.kind = ddl.failure || redefines(edits) ? kRedefines : kTouches,
                               .name = ddl.name,
                               .keeps_foreign_keys = leaves_foreign_keys(ddl)});
  statement.reads.push_back(ddl.name);
  if (edits.charset.inherits) statement.reads.push_back({ddl.name.database, {}});
  if (edits.convert_to.inherits && !conversion_database(ddl).empty()) {
    statement.reads.push_back({conversion_database(ddl), {}});
  }

  std::vector<TableName> partners = ddl.dropped;
  if (ddl.split_off) partners.push_back(*ddl.split_off);
  for (const TableName& partner : partners) statement.effects.push_back({kRedefines, partner});
  statement.partition_change = ddl.partition_change;
  if (ddl.partition_change) {
    statement.repartitioned = {ddl.name};
    if (ddl.partition_change->partner) statement.repartitioned.push_back(*ddl.partition_change->partner);
  }
  describe_renames(ddl, statement);
}

}  // namespace

std::string conversion_database(const Ddl& ddl) {
  constexpr std::uint32_t kFirstToUseTheTables = 100900;
  const ServerVersion& server = ddl.context.server;
  return server.mariadb && server.number >= kFirstToUseTheTables ? ddl.name.database : ddl.context.database;
}

void describe_effects(const Ddl& ddl, Statement& statement) {
  switch (ddl.kind) {
    case Ddl::Kind::kUnnamed:
      statement.effects = {{kRedefinesAll}};
      break;
    case Ddl::Kind::kCreateDatabase:
      if (ddl.conditional) {
        statement.effects = {{kTouches, ddl.name}};
        statement.reads = {ddl.name};
        break;
      }
      [[fallthrough]];  // OR REPLACE drops the tables.
    case Ddl::Kind::kDropDatabase:
      statement.effects = {{kEmptiesDatabase, ddl.name}, {kRedefines, ddl.name}};
      break;
    case Ddl::Kind::kAlterDatabase:
      statement.effects = {{ddl.failure || ddl.edits.charset.given() ? kRedefines : kTouches, ddl.name}};
      break;
    case Ddl::Kind::kCreateTable:
      describe_create_table(ddl, statement);
      break;
    case Ddl::Kind::kAlterTable:
    case Ddl::Kind::kQuietAlter:
      describe_alter_table(ddl, statement);
      break;
    case Ddl::Kind::kDropTables:
      for (const TableName& name : ddl.dropped) statement.effects.push_back({kRedefines, name});
      break;
    case Ddl::Kind::kRenameTables:
      for (const auto& rename : ddl.renames) statement.reads.push_back(rename.first);
      describe_renames(ddl, statement);
      break;
  }
}

}  // namespace rowcast
