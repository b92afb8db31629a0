#include "wanted_indexes.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// This is FNV-1a. Copies hold its results, so it must not change.
std::uint32_t hash_of_definition(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<std::uint8_t>(c)) * 16777619U;
  return hash;
}

// It ends before the first column that the copy lacks.
SourceIndex source_index(const Key& key, const Table& source, const Table& target,
                         const ColumnFinder& find_column) {
  SourceIndex index{.name = key.name, .type = key.type};
  for (const std::size_t place : source.columns_of(key)) {
    const Column* const column = find_column(source.columns[place]);
    if (column == nullptr) break;
    const std::size_t part = index.parts.size();
    index.parts.push_back({&source.columns[place], column, key.prefixes.empty() ? 0 : key.prefixes[part],
                           !key.descending.empty() && key.descending[part]});
  }
  const std::vector<std::size_t> copy_key = target.row_key();
  index.is_in_copy_key =
      index.parts.size() <= copy_key.size() &&
      std::ranges::equal(index.parts, std::span(copy_key).first(index.parts.size()), {}, &IndexPart::target,
                         [&](std::size_t place) { return &target.columns[place]; });
  return index;
}

// The source has such an index for each foreign key, and this is the first.
const Key* index_for(const ForeignKey& foreign_key, const Table& source) {
  const auto found = std::ranges::find_if(source.keys, [&](const Key& key) {
    return key.type == IndexType::kOrdered && key.columns.size() >= foreign_key.columns.size() &&
           std::equal(foreign_key.columns.begin(), foreign_key.columns.end(), key.columns.begin());
  });
  return found == source.keys.end() ? nullptr : &*found;
}

// Without a key, each update and delete looks for its row by all of its values. Numbers and times come first,
// since every target compares them in a way that an index serves.
SourceIndex row_index(const Table& source, const ColumnFinder& find_column) {
  constexpr std::size_t kMostParts = 8;
  SourceIndex index{.name = "rows"};
  const auto add_all = [&](const auto& suits) {
    for (const Column& column : source.columns) {
      const Column* const target =
          suits(column.type) && index.parts.size() < kMostParts ? find_column(column) : nullptr;
      if (target != nullptr) index.parts.push_back({&column, target});
    }
  };
  add_all([](ColumnType type) { return is_exact_number(type) || is_date_or_time(type); });
  add_all([](ColumnType type) { return is_text_or_bytes(type) && !is_large_object(type); });
  if (index.parts.empty()) add_all([](ColumnType type) { return is_text_or_bytes(type); });
  return index;
}

}  // namespace

WantedIndex::WantedIndex(std::string_view source_name, std::string index_definition)
    : definition(std::move(index_definition)), hash(fmt::format("_{:08x}", hash_of_definition(definition))) {
  constexpr std::size_t kMostLabelBytes = 36;
  for (const char c : source_name.substr(0, kMostLabelBytes)) {
    const char lower = ascii_lower(c);
    label += (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') ? lower : '_';
  }
}

bool WantedIndex::is_named(std::string_view name) const {
  return name.starts_with(kOwnIndexPrefix) && name.ends_with(hash);
}

std::string WantedIndex::name(int attempt) const {
  return fmt::format("{}{}{}{}", kOwnIndexPrefix, label, attempt > 1 ? fmt::format("_{}", attempt) : "",
                     hash);
}

std::vector<WantedIndex> wanted_indexes(const Table& source, const Table& target, IndexScope scope,
                                        const IndexEditor& editor, const ColumnFinder& find_column) {
  std::vector<WantedIndex> wanted;
  for (const Key& key : source.keys) {
    SourceIndex index = source_index(key, source, target, find_column);
    if (index.parts.empty()) continue;
    index.serves_cascades = std::ranges::any_of(source.foreign_keys, [&](const ForeignKey& each) {
      return each.cascades() && index_for(each, source) == &key;
    });
    const bool is_asked_for = index.serves_cascades || scope == IndexScope::kAll;
    for (IndexDefinition& definition : editor.definitions(index)) {
      if ((is_asked_for || definition.is_vital) &&
          std::ranges::count(wanted, definition.text, &WantedIndex::definition) == 0)
        wanted.emplace_back(fmt::format("{:.18}_{}", source.name.table, key.name),
                            std::move(definition.text));
    }
  }
  if (!target.row_key().empty() || !editor.finds_keyless_rows()) return wanted;
  const SourceIndex index = row_index(source, find_column);
  if (index.parts.empty()) return wanted;
  for (IndexDefinition& definition : editor.definitions(index)) {
    if (std::ranges::count(wanted, definition.text, &WantedIndex::definition) == 0)
      wanted.emplace_back(fmt::format("{:.18}_{}", source.name.table, index.name),
                          std::move(definition.text));
  }
  return wanted;
}

}  // namespace rowcast::sql
