#include "rowcast/transform/mask_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/text.h"
#include "rowcast/binlog/position.h"
#include "rowcast/row/assignments.h"

namespace rowcast {
namespace {

constexpr std::uint32_t kMostKeptCharacters = 1'000'000;

ColumnMask parse_action(const ColumnAssignment& rule, const std::string& secret) {
  using enum ColumnMask::Kind;
  constexpr std::string_view kTruncation = "truncate:";
  const std::string action = to_ascii_lower(rule.value);
  if (action == "hash" && secret.empty())
    throw Error("mask has \"{}\", and a hash needs a secret. Set mask_key to a long random text.", rule.text);
  for (const ColumnMask::Kind kind : {kDrop, kNull, kRedact, kHash}) {
    if (ColumnMask{kind}.name() == action) return {kind, 0, kind == kHash ? secret : ""};
  }
  const auto characters =
      action.starts_with(kTruncation)
          ? parse_integer<std::uint32_t>(std::string_view(action).substr(kTruncation.size()))
          : std::nullopt;
  if (characters && *characters <= kMostKeptCharacters) return {kTruncate, *characters};
  throw Error("mask has \"{}\", but an action is drop, null, redact, hash or truncate:N, with N up to {}.",
              rule.text, kMostKeptCharacters);
}

// Returns the names of the tables that this one may be a shadow of, by the habits of gh-ost,
// pt-online-schema-change and LHM.
std::vector<std::string_view> originals_of(std::string_view table) {
  std::vector<std::string_view> names;
  if (table.starts_with("lhmn_")) names.push_back(table.substr(std::string_view("lhmn_").size()));
  constexpr std::size_t kArchivePrefixBytes = std::string_view("lhma_2000_01_01_00_00_00_000_").size();
  if (table.starts_with("lhma_") && table.size() > kArchivePrefixBytes)
    names.push_back(table.substr(kArchivePrefixBytes));
  const bool is_shadow = table.ends_with("_gho") || table.ends_with("_del") || table.ends_with("_new") ||
                         table.ends_with("_old");
  if (!is_shadow) return names;
  for (std::string_view name = table.substr(0, table.rfind('_')); name.starts_with('_');) {
    name.remove_prefix(1);
    names.push_back(name);
    // gh-ost may put the time before _del.
    const std::size_t last = name.rfind('_');
    if (last != std::string_view::npos && parse_integer<std::uint64_t>(name.substr(last + 1)))
      names.push_back(name.substr(0, last));
  }
  return names;
}

}  // namespace

// A regex that says what a name is not can match less once it ignores case, so both forms are tried.
MaskRules::Name::Name(const Pattern& pattern) : pattern_(pattern) {
  if (!pattern.regex_source().empty()) in_any_case_ = Pattern::regex("(?i)" + pattern.regex_source());
}

bool MaskRules::Name::matches(std::string_view name) const {
  const std::optional<std::string>& text = pattern_.text();
  return pattern_.matches(name) || (text && fold_case(*text) == fold_case(name)) ||
         (in_any_case_ && in_any_case_->matches(name));
}

bool MaskRules::Rule::covers(const TableName& name) const {
  if (!database.matches(name.database)) return false;
  const std::vector<std::string_view> originals = originals_of(name.table);
  return table.matches(name.table) ||
         std::ranges::any_of(originals, [&](std::string_view original) { return table.matches(original); });
}

bool MaskRules::Rule::names(const TableName& name) const {
  return table.pattern().is_exact() && table.matches(name.table) && database.matches(name.database);
}

MaskRules::MaskRules(std::string_view rules, const std::string& secret) {
  for (const ColumnAssignment& rule :
       parse_column_assignments(rules, "mask", "shop.users.email = hash, *.*./phone/ = redact"))
    rules_.push_back(
        {Name(rule.database), Name(rule.table), Name(rule.column), parse_action(rule, secret), rule.text});
}

const ColumnMask* MaskRules::find(const TableName& table, std::string_view column) const {
  const ColumnMask* strongest = nullptr;
  for (const Rule& rule : rules_) {
    const bool is_stronger = strongest == nullptr || std::pair(rule.mask.kind, rule.mask.characters) <
                                                         std::pair(strongest->kind, strongest->characters);
    if (is_stronger && rule.column.matches(column) && rule.covers(table)) strongest = &rule.mask;
  }
  return strongest;
}

bool MaskRules::may_cover(const TableName& table) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) { return rule.covers(table); });
}

bool MaskRules::masks_column_of(const Table& table) const {
  return may_cover(table.name) && std::ranges::any_of(table.columns, [&](const Column& column) {
           return find(table.name, column.name) != nullptr;
         });
}

Table MaskRules::applied_to(Table table) const {
  for (Column& column : table.columns) {
    if (const ColumnMask* const mask = find(table.name, column.name)) column = mask->applied_to(column);
  }
  return table;
}

void MaskRules::require_maskable(const Table& table) const {
  if (!may_cover(table.name)) return;
  if (lacks_column_names(table)) fail_without_column_names(table.name);
  for (const std::size_t index : table.row_key()) {
    const ColumnMask* const mask = find(table.name, table.columns[index].name);
    if (mask == nullptr || mask->kind == ColumnMask::Kind::kHash) continue;
    throw Undeliverable("The mask {} would merge rows of {}, whose key has the column {}. Mask it with hash.",
                        mask->name(), table.name.quoted(), quote_identifier(table.columns[index].name));
  }
  for (const Column& column : table.columns) {
    if (column.generated_from.empty() || find(table.name, column.name) != nullptr) continue;
    for (const std::string& word : column.generated_from) {
      if (!table.find_column_in_any_case(word) || find(table.name, word) == nullptr) continue;
      throw Undeliverable("The column {} of {} is computed from {}, which has a mask. Give it a mask too.",
                          quote_identifier(column.name), table.name.quoted(), quote_identifier(word));
    }
  }
}

void MaskRules::require_matches(const Table& table) const {
  for (const Rule& rule : rules_) {
    const auto is_matched = [&](const Column& column) { return rule.column.matches(column.name); };
    if (table.columns.empty() || !rule.names(table.name) || std::ranges::any_of(table.columns, is_matched))
      continue;
    throw Undeliverable(
        "mask has \"{}\", which matches no column of {}. Correct or remove the rule. For a column that is "
        "yet "
        "to be added, write the table as a regex.",
        rule.text, table.name.quoted());
  }
}

void MaskRules::require_tables(std::span<const TableName> tables, const Filter& filter) const {
  for (const Rule& rule : rules_) {
    const Pattern& database = rule.database.pattern();
    const Pattern& table = rule.table.pattern();
    if (!table.is_exact() ||
        std::ranges::any_of(tables, [&](const TableName& name) { return rule.names(name); }))
      continue;
    if (database.is_exact() && filter.blacklists({database.text().value_or(""), table.text().value_or("")}))
      continue;
    throw Undeliverable(
        "mask has \"{}\", but the source has no such table. Correct or remove the rule. For a table that is "
        "yet to be made, write its name as a regex.",
        rule.text);
  }
}

void MaskRules::require_following(const DdlChange& change, const Filter& filter) const {
  if (change.kind != DdlChange::Kind::kTableAlter || !change.before || !change.after ||
      !may_cover(change.name))
    return;
  // A shadow table is about to take the place of one that may be captured.
  if (!filter.may_include_rows(change.new_name) && originals_of(change.new_name.table).empty()) return;
  for (std::size_t i = 0; i < change.after->columns.size(); ++i) {
    const std::string& name = change.after->columns[i].name;
    const auto origin = i < change.origins.size() ? change.origins[i] : change.before->find_column(name);
    if (!origin) continue;
    const std::string& old_name = change.before->columns[*origin].name;
    const ColumnMask* const before = find(change.name, old_name);
    const ColumnMask* const after = find(change.new_name, name);
    if (before == nullptr || (after != nullptr && *after == *before)) continue;
    throw Undeliverable(
        "{}.{} becomes {}.{}, and would lose its mask {}. Let its rule match both names, as /^(old|new)$/ "
        "does.",
        change.name.quoted(), quote_identifier(old_name), change.new_name.quoted(), quote_identifier(name),
        before->name());
  }
}

}  // namespace rowcast
