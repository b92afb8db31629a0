#include "batch.h"

#include <fmt/format.h>

namespace rowcast::sql {

Batch::Merged& Batch::merged_for(const Text& text) {
  if (last_ != nullptr && last_->text == text) return *last_;
  Merged*& open = open_[text->table];
  if (open == nullptr || (open->text != text && *open->text != *text)) open = &parts_.emplace_back(&arena_);
  open->text = text;
  return *(last_ = open);
}

std::string_view Batch::keep(std::string_view text) {
  if (text.empty()) return {};
  auto* const kept = static_cast<char*>(arena_.allocate(text.size(), 1));
  return {kept, text.copy(kept, text.size())};
}

void Batch::clear() {
  open_.clear();
  last_ = nullptr;
  parts_.clear();
  arena_.release();
  bytes_ = 0;
}

void Batch::put(const Text& text, std::string_view key, std::string_view row, Novelty novelty) {
  constexpr std::size_t kEntryBytes = 128;
  Merged& merged = merged_for(text);
  bytes_ += key.size() + row.size() + kEntryBytes;
  if (const auto found = merged.by_key.find(key); found != merged.by_key.end()) {
    found->second->row = keep(row);
    return;
  }
  Entry& entry = merged.entries.emplace_back(Entry{keep(key), keep(row), novelty});
  if (!key.empty()) merged.by_key.emplace(entry.key, &entry);
}

void Batch::erase(const Text& text, std::string_view key) { put(text, key, ""); }

std::unique_ptr<Batch::Sequel>& Batch::sequel(const Text& text, std::size_t bytes) {
  bytes_ += bytes;
  return merged_for(text).sequel;
}

void Batch::add(const std::string& table, TargetStatement statement) {
  open_.erase(table);
  last_ = nullptr;
  bytes_ += statement.text.size() + sizeof(Merged) + 512;
  parts_.emplace_back(&arena_).statement = std::move(statement);
}

void Batch::add_after_all(TargetStatement statement) {
  open_.clear();
  add("", std::move(statement));
}

std::vector<TargetStatement> Batch::take(std::size_t statement_bytes) {
  constexpr std::size_t kMostConditions = 200;
  constexpr std::size_t kMostKeys = 2000;
  std::vector<TargetStatement> statements;
  for (Merged& merged : parts_) {
    if (!merged.text) {
      statements.push_back(std::move(merged.statement));
      continue;
    }
    const BulkText& text = *merged.text;
    enum class Part { kDeletes, kRows, kNewRows };
    const auto gather = [&](Part part, const std::string& head, std::string_view joint, std::string_view tail,
                            std::size_t most) {
      std::size_t count = 0;
      const auto finish = [&] {
        TargetStatement& last = statements.back();
        if (part != Part::kDeletes && !text.columns.empty())
          last.bulk_rows = {text.table, text.columns, part == Part::kNewRows, head.size(), last.text.size()};
        last.text += tail;
        count = 0;
      };
      for (const Entry& entry : merged.entries) {
        const Part own = entry.novelty == Novelty::kLikelyNew ? Part::kNewRows : Part::kRows;
        if ((entry.row.empty() ? Part::kDeletes : own) != part) continue;
        const std::string_view item = part == Part::kDeletes ? entry.key : entry.row;
        if (count > 0 && (count == most || statements.back().text.size() + item.size() > statement_bytes))
          finish();
        if (count++ == 0) statements.push_back({head, text.subject});
        statements.back().text.append(count > 1 ? joint : "").append(item);
      }
      if (count > 0) finish();
    };
    if (text.key_column.empty()) {
      gather(Part::kDeletes, fmt::format("DELETE FROM {} WHERE ", text.table), " OR ", "", kMostConditions);
    } else {
      gather(Part::kDeletes, fmt::format("DELETE FROM {} WHERE {} IN (", text.table, text.key_column), ",",
             ")", kMostKeys);
    }
    gather(Part::kRows, text.insert, text.joint, text.upsert_clause, SIZE_MAX);
    gather(Part::kNewRows, text.insert, text.joint, text.upsert_clause, SIZE_MAX);
    if (!merged.sequel) continue;
    for (std::string& statement : merged.sequel->statements())
      statements.push_back({std::move(statement), text.subject});
  }
  clear();
  return statements;
}

}  // namespace rowcast::sql
