#include "in_place_editor.h"

#include <fmt/format.h>

namespace rowcast::sql {
namespace {

constexpr const char* kStagingAlias = "rowcast_staged";

std::string passing_name(const TableEdit& edit, const ColumnEdit& column) {
  return fmt::format("rowcast_renamed_{}", &column - edit.columns.data());
}

}  // namespace

DdlSteps InPlaceEditor::alter_and_merge(const TableEdit& edit, const Merge& merge) {
  DdlSteps steps = alter(edit);
  append_steps(merge_into(edit.present.name, edit.key(), merge), steps);
  return steps;
}

DdlSteps InPlaceEditor::merge_into(const TableName& table, const std::vector<std::string>& key,
                                   const Merge& merge) const {
  constexpr std::uint32_t kDigestBytes = 32;
  const TableName digests = work_table_for(merge.staging.shape.name, "digests");
  const auto [lenient, strict] = dialect_.leniency();
  DdlStep changes{.target_name = table, .before = {lenient}, .after = strict};
  if (dialect_.kind().ddl_commits) {
    changes.before.emplace_back(dialect_.kind().transactions.begin);
    changes.text = dialect_.kind().transactions.commit;
  }
  std::ranges::move(key.empty() ? merge_by_count(table, digests, merge) : merge_by_key(table, key, merge),
                    std::back_inserter(changes.before));
  if (!key.empty()) return {changes};
  const Table shape{.columns = {{.name = "digest", .type = ColumnType::kVarBinary, .length = kDigestBytes}},
                    .keys = {{.kind = KeyKind::kPrimary, .columns = {"digest"}}}};
  return {{dialect_.create_table(digests, shape), digests},
          changes,
          {"DROP TABLE " + dialect_.qualified(digests), digests}};
}

std::vector<std::string> InPlaceEditor::forms_of(const Merge& merge, const std::string& table) const {
  std::vector<std::string> forms;
  for (const Column& column : merge.columns)
    forms.push_back(exact_form(column, table + '.' + dialect_.quote(column.name)));
  return forms;
}

std::string InPlaceEditor::same_key(const std::vector<std::string>& key, const Merge& merge,
                                    const std::string& table) const {
  std::vector<std::string> tests;
  for (const Column& column : merge.columns) {
    if (std::ranges::count(key, column.name) > 0)
      tests.push_back(fmt::format("{0}.{2} = {1}.{2}", table, kStagingAlias, dialect_.exact(column)));
  }
  return fmt::format("{}", fmt::join(tests, " AND "));
}

std::string InPlaceEditor::insert_from_staging(const TableName& table, const Merge& merge) const {
  std::vector<std::string> names;
  for (const Column& column : merge.columns) names.push_back(dialect_.quote(column.name));
  return fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} {3}", dialect_.qualified(table),
                     fmt::join(names, ", "), dialect_.qualified(merge.staging.shape.name), kStagingAlias);
}

std::vector<std::string> InPlaceEditor::merge_by_key(const TableName& table,
                                                     const std::vector<std::string>& key,
                                                     const Merge& merge) const {
  const std::string live = dialect_.qualified(table);
  const std::string staging = dialect_.qualified(merge.staging.shape.name) + ' ' + kStagingAlias;
  const auto same_row = [&](const std::string& name) {
    return fmt::format("{} AND ({}) {} ({})", same_key(key, merge, name),
                       fmt::join(forms_of(merge, name), ", "), null_safe_equals_,
                       fmt::join(forms_of(merge, kStagingAlias), ", "));
  };
  std::vector<std::string> in_key;
  std::vector<std::string> others;
  for (const std::string& name : key) in_key.push_back(dialect_.quote(name));
  std::vector<std::string> cleared;
  for (const Column& column : merge.columns) {
    if (std::ranges::count(key, column.name) > 0) continue;
    others.push_back(dialect_.quote(column.name));
    if (column.nullable) cleared.push_back(others.back() + " = NULL");
  }
  std::vector<std::string> statements = {
      fmt::format("DELETE FROM {} WHERE NOT EXISTS (SELECT 1 FROM {} WHERE {})", live, staging,
                  same_key(key, merge, live))};
  // Rows may have traded the values of a unique column, which one statement cannot give them.
  if (merge.has_constraints && !cleared.empty()) {
    statements.push_back(fmt::format("UPDATE {} SET {} WHERE NOT EXISTS (SELECT 1 FROM {} WHERE {})", live,
                                     fmt::join(cleared, ", "), staging, same_row(live)));
  }
  statements.push_back(fmt::format("{} WHERE NOT EXISTS (SELECT 1 FROM {} rowcast_live WHERE {}){}",
                                   insert_from_staging(table, merge), live, same_row("rowcast_live"),
                                   dialect_.upsert_clause(in_key, others)));
  return statements;
}

// Equal rows cannot be told apart, so all of them are replaced if their number differs.
std::vector<std::string> InPlaceEditor::merge_by_count(const TableName& table, const TableName& digests,
                                                       const Merge& merge) const {
  const std::string live = dialect_.qualified(table);
  const std::string differing = dialect_.qualified(digests);
  const std::string of_live = digest_of(forms_of(merge, live));
  const std::string of_staged = digest_of(forms_of(merge, kStagingAlias));
  return {dialect_.delete_all(digests),
          fmt::format("INSERT INTO {} (digest) SELECT digest FROM (SELECT {} AS digest, 1 AS side FROM {} "
                      "UNION ALL SELECT {}, -1 FROM {} {}) sides GROUP BY digest HAVING sum(side) <> 0",
                      differing, of_live, live, of_staged, dialect_.qualified(merge.staging.shape.name),
                      kStagingAlias),
          fmt::format("DELETE FROM {} WHERE {} IN (SELECT digest FROM {})", live, of_live, differing),
          fmt::format("{} WHERE {} IN (SELECT digest FROM {})", insert_from_staging(table, merge), of_staged,
                      differing)};
}

std::string InPlaceEditor::purge(const TableName& table, const std::vector<std::string>& key) const {
  std::vector<std::string> names;
  for (const std::string& name : key) names.push_back(dialect_.quote(name));
  return fmt::format(
      "DELETE FROM {0} WHERE {2} IS NULL OR ({1}) IN (SELECT {1} FROM (SELECT {1} FROM {0} GROUP BY {1} "
      "HAVING count(*) > 1) repeated)",
      dialect_.qualified(table), fmt::join(names, ", "), fmt::join(names, " IS NULL OR "));
}

DdlStep InPlaceEditor::alter_step(const TableName& table, const std::string& clauses) const {
  return {fmt::format("ALTER TABLE {} {}", dialect_.qualified(table), clauses), table};
}

DdlStep InPlaceEditor::update_step(const TableName& table, const std::string& column,
                                   const std::string& value) const {
  return {fmt::format("UPDATE {} SET {} = {}", dialect_.qualified(table), dialect_.quote(column), value),
          table};
}

std::string InPlaceEditor::interim_name(const TableEdit& edit, const ColumnEdit& column) {
  if (!column.is_new()) return column.from;
  return edit.present.find_column_in_any_case(column.name) ? passing_name(edit, column) : column.name;
}

Table InPlaceEditor::interim_key(const TableEdit& edit) {
  Table keyed = edit.keyed;
  for (std::size_t i = 0; i < keyed.columns.size(); ++i) {
    const auto column = std::ranges::find(edit.columns, keyed.columns[i].name, &ColumnEdit::name);
    if (column != edit.columns.end())
      keyed.columns[i].name = keyed.keys.front().columns[i] = interim_name(edit, *column);
  }
  return keyed;
}

DdlSteps InPlaceEditor::finish_names(const TableEdit& edit) const {
  const TableName& table = edit.present.name;
  DdlSteps steps;
  DdlSteps last_renames;
  const auto rename = [&](const std::string& from, const std::string& to) {
    return alter_step(table, fmt::format("RENAME COLUMN {} TO {}", dialect_.quote(from), dialect_.quote(to)));
  };
  for (const std::string& name : edit.dropped)
    steps.push_back(alter_step(table, "DROP COLUMN " + dialect_.quote(name)));
  for (const ColumnEdit& column : edit.columns) {
    if (column.conversion == Conversion::kFilled)
      steps.push_back(update_step(table, column.from, column.fill));
    if (interim_name(edit, column) == column.name) continue;
    if (!column.is_new()) steps.push_back(rename(column.from, passing_name(edit, column)));
    last_renames.push_back(rename(passing_name(edit, column), column.name));
  }
  append_steps(std::move(last_renames), steps);
  return steps;
}

}  // namespace rowcast::sql
