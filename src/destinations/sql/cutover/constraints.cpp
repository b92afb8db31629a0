#include "rowcast/destinations/sql/constraints.h"

#include <fmt/format.h>

#include <algorithm>

#include "../indexes/wanted_indexes.h"
#include "../migrations/fill.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// The source's RESTRICT is the default in every target.
std::string action_clause(std::string_view event, ReferentialAction action) {
  if (action == ReferentialAction::kRestrict) return "";
  return fmt::format(" ON {} {}", event, action == ReferentialAction::kCascade ? "CASCADE" : "SET NULL");
}

}  // namespace

bool UniqueRule::has_whole_columns() const {
  return expressions.empty() &&
         std::ranges::all_of(parts, [](const KeyPart& part) { return part.prefix == 0; });
}

bool UniqueRule::ignores_case() const {
  return std::ranges::any_of(parts, [](const KeyPart& part) { return part.column.ignores_case(); });
}

std::vector<std::string> UniqueRule::columns() const {
  std::vector<std::string> names;
  for (const KeyPart& part : parts) names.push_back(part.column.target->name);
  return names;
}

std::optional<std::string> ConstraintWriter::constant_default(const ColumnPair& column) const {
  const Fill fill(*column.source);
  if (!fill.value) return std::nullopt;
  try {
    // In a column that takes NULL, a value that the target lacks becomes that, and gets no stand-in.
    Column target = *column.target;
    target.nullable = true;
    Buffer scratch;
    const Value stored = dialect_.stored(fill.value->plan(), fill.value->cell(), target, scratch);
    if (stored.kind == Value::Kind::kNull) return std::nullopt;
    return constant(stored, target);
  } catch (const TargetRefused&) {
    return std::nullopt;
  }
}

std::optional<std::vector<std::string>> ConstraintWriter::missing_index(const Table& source, const Key& key,
                                                                        const Table& target,
                                                                        Columns columns) {
  const Table indexed{.name = source.name, .columns = source.columns, .keys = {key}};
  const auto find_column = [&](const Column& column) -> const Column* {
    const auto found =
        std::ranges::find(columns, column.name, [](const ColumnPair& pair) { return pair.source->name; });
    return found == columns.end() ? nullptr : found->target;
  };
  const std::unique_ptr<IndexEditor> editor = dialect_.make_index_editor();
  const std::vector<WantedIndex> wanted =
      wanted_indexes(indexed, target, IndexScope::kAll, *editor, find_column);
  if (wanted.empty() && key.type != IndexType::kOrdered) return std::nullopt;
  const std::vector<std::string> present = editor->names(target.name);
  std::vector<std::string> statements;
  for (const WantedIndex& index : wanted) {
    if (std::ranges::any_of(present, [&](const std::string& name) { return index.is_named(name); })) continue;
    int attempt = 1;
    while (editor->is_name_taken(target.name, index.name(attempt)) ||
           !planned_indexes_.insert({target.name.database, index.name(attempt)}).second)
      ++attempt;
    std::ranges::move(editor->create(target.name, index.name(attempt), index.definition),
                      std::back_inserter(statements));
  }
  return statements;
}

std::string ConstraintWriter::quoted_list(const std::vector<std::string>& names) const {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + dialect_.quote(name);
  return list;
}

std::string ConstraintWriter::clause_of(const CheckRule& check) const {
  return fmt::format("CONSTRAINT {} CHECK ({})", dialect_.quote(check.name), check.condition);
}

std::string ConstraintWriter::clause_of(const ForeignKeyRule& key) const {
  return fmt::format("CONSTRAINT {} FOREIGN KEY ({}) REFERENCES {} ({}){}{}", dialect_.quote(key.name),
                     quoted_list(key.columns), dialect_.qualified(key.parent),
                     quoted_list(key.parent_columns), action_clause("DELETE", key.source->on_delete),
                     action_clause("UPDATE", key.source->on_update));
}

ConstraintWriter::Steps ConstraintWriter::added_checks(const TableRules& rules,
                                                       const std::vector<std::string>& present) const {
  Steps steps;
  for (const CheckRule& check : rules.checks) {
    if (std::ranges::count(present, check.name) > 0) continue;
    steps.push_back({check.subject, {alter(rules, {"ADD " + clause_of(check)})}});
  }
  return steps;
}

ConstraintWriter::Steps ConstraintWriter::added_foreign_keys(const TableRules& rules,
                                                             const std::vector<std::string>& present) const {
  Steps steps;
  for (const ForeignKeyRule& key : rules.foreign_keys) {
    if (std::ranges::count(present, key.name) > 0) continue;
    steps.push_back({subject_of(*key.source), {alter(rules, {"ADD " + clause_of(key)})}});
  }
  return steps;
}

std::string ConstraintWriter::alter(const TableRules& rules, const std::vector<std::string>& changes) const {
  return fmt::format("ALTER TABLE {}\n  {}", dialect_.qualified(rules.target->name),
                     fmt::join(changes, ",\n  "));
}

std::vector<std::string> ConstraintWriter::names_from(const std::string& query) {
  std::vector<std::string> names;
  for (const auto& row : dialect_.query(query)) names.push_back(row.at(0).value_or(""));
  return names;
}

const ColumnPair* find_plain_column(ConstraintWriter::Columns columns, std::string_view source_name) {
  const auto found = std::ranges::find_if(columns, [&](const ColumnPair& column) {
    return !column.is_hashed && equals_ignoring_case(column.source->name, source_name);
  });
  return found == columns.end() ? nullptr : &*found;
}

std::string subject_of(const UniqueRule& key) {
  return "the unique key " + quote_identifier(key.source_name);
}

std::string subject_of(const ForeignKey& key) { return "the foreign key " + quote_identifier(key.name); }

}  // namespace rowcast::sql
