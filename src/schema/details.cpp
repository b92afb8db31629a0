#include "rowcast/schema/details.h"

#include <algorithm>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

bool shares_encoding(const Charset* one, const Charset* other) {
  return one != nullptr && other != nullptr && one->same_encoding(*other);
}

bool has_columns(const Table& table, const std::vector<std::string>& names) {
  return std::ranges::all_of(names, [&](const auto& name) { return table.find_column(name).has_value(); });
}

// A key that is missing comes along only if it changes neither how rows read nor how they are told apart.
void take_keys(Table& table, const Table& other) {
  const bool has_primary_key = !table.primary_key().empty();
  for (const Key& theirs : other.keys) {
    const auto ours = std::ranges::find(table.keys, theirs.name, &Key::name);
    if (ours == table.keys.end()) {
      const bool is_secondary =
          theirs.kind == KeyKind::kIndex || (theirs.kind == KeyKind::kUnique && has_primary_key);
      if (is_secondary && theirs.hidden_columns == 0 && has_columns(table, theirs.columns))
        table.keys.push_back(theirs);
    } else if (ours->columns == theirs.columns) {
      ours->type = theirs.type;
      ours->descending = theirs.descending;
    }
  }
}

}  // namespace

std::string standard_collation(std::string_view name) {
  constexpr std::string_view kOldSpelling = "utf8_";
  std::string lower = to_ascii_lower(name);
  if (lower.starts_with(kOldSpelling)) lower.replace(0, kOldSpelling.size(), "utf8mb3_");
  return lower;
}

bool has_cascades(const Table& table) {
  return std::ranges::any_of(table.foreign_keys, &ForeignKey::cascades);
}

void take_details(Table& table, const Table& other) {
  for (Column& column : table.columns) {
    const auto index = other.find_column(column.name);
    if (!index) continue;
    const Column& theirs = other.columns[*index];
    if (shares_encoding(column.charset, theirs.charset)) column.collation = theirs.collation;
    column.comment = theirs.comment;
    column.generated_from = theirs.generated_from;
  }
  take_keys(table, other);
  table.foreign_keys = other.foreign_keys;
  std::erase_if(table.foreign_keys, [&](const ForeignKey& key) { return !has_columns(table, key.columns); });
  if (shares_encoding(table.charset, other.charset)) table.collation = other.collation;
  if (table.engine.empty()) table.engine = other.engine;
  table.comment = other.comment;
  table.details = other.details;
}

void forget_foreign_keys(Table& table) {
  table.foreign_keys.clear();
  if (table.details == Details::kKnown) table.details = Details::kUnknown;
}

Table without_details(Table table) {
  for (Column& column : table.columns) {
    column.collation = column.comment = "";
    column.generated_from.clear();
  }
  for (Key& key : table.keys) {
    key.type = IndexType::kOrdered;
    key.descending.clear();
  }
  table.foreign_keys.clear();
  table.collation = table.comment = "";
  table.details = Details::kUnknown;
  return table;
}

}  // namespace rowcast
