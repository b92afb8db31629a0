#include "spellings.h"

#include <fmt/format.h>

#include "rowcast/row/key_literals.h"

namespace rowcast::sql {
namespace {

constexpr std::size_t kSpellingsAtOnce = 2000;

}  // namespace

void Spellings::run(const std::string& statement, const std::function<void(SqliteConnection::Row&)>& visit) {
  try {
    if (!file_) {
      // Without a path, SQLite keeps what outgrows its cache in a nameless file.
      file_.emplace("", SqliteConnection::Access::kReadWrite);
      file_->run(
          "PRAGMA journal_mode = OFF; "
          "CREATE TABLE spellings (id, weight, spelling, PRIMARY KEY (id, weight, spelling)) WITHOUT ROWID");
    }
    file_->run(statement, visit);
  } catch (const SqliteError& failure) {
    throw Error(
        "Cannot keep the texts of foreign keys in a temporary file: {}. Set TMPDIR to a writable folder with "
        "room.",
        failure.what());
  }
}

Spellings::ListedColumn* Spellings::find(const TableName& table, const Column& column) {
  for (auto [entry, end] = columns_.equal_range(table); entry != end; ++entry) {
    const Column& listed = entry->second.source();
    if (listed.name == column.name && listed.collation == column.collation) return &entry->second;
  }
  return nullptr;
}

Spellings::ListedColumn& Spellings::list(const CopiedKey& key) {
  if (ListedColumn* const known = find(key.source().name, *key.columns().front().source)) return *known;
  ListedColumn column{key, next_id_++};
  key.read("1 = 1", "0", [&](std::vector<CopiedKey::Found>& page) {
    for (CopiedKey::Found& found : page) add(column, std::move(found.key.front()));
  });
  return columns_.emplace(key.source().name, std::move(column))->second;
}

void Spellings::add(ListedColumn& column, std::string text) {
  column.unsaved.insert(std::move(text));
  if (column.unsaved.size() >= kSpellingsAtOnce) save(column);
}

void Spellings::save(ListedColumn& column) {
  if (column.unsaved.empty()) return;
  const std::vector<std::string> texts(column.unsaved.begin(), column.unsaved.end());
  collator_.prepare(column.source(), texts);
  std::vector<std::string> rows;
  for (const std::string& text : texts) {
    rows.push_back(fmt::format("({},{},{})", column.id, hex_literal(collator_.weight(column.source(), text)),
                               hex_literal(text)));
  }
  run(fmt::format("INSERT OR IGNORE INTO spellings VALUES {}", fmt::join(rows, ",")));
  column.unsaved.clear();
}

std::vector<std::set<std::string>> Spellings::of(const CopiedKey& key, std::span<const std::string> texts) {
  ListedColumn& column = list(key);
  save(column);
  std::vector<std::set<std::string>> found;
  while (!texts.empty()) {
    const std::span<const std::string> some = texts.first(std::min(texts.size(), kSpellingsAtOnce));
    texts = texts.subspan(some.size());
    collator_.prepare(column.source(), some);
    std::vector<std::string> weights;
    for (const std::string& text : some)
      weights.push_back(hex_literal(collator_.weight(column.source(), text)));
    std::map<std::string, std::set<std::string>> by_weight;
    run(fmt::format("SELECT weight, spelling FROM spellings WHERE id = {} AND weight IN ({})", column.id,
                    fmt::join(weights, ",")),
        [&](SqliteConnection::Row& row) {
          by_weight[hex_literal(row[0].value_or(""))].insert(row[1].value_or(""));
        });
    for (std::size_t i = 0; i < some.size(); ++i) found.emplace_back(by_weight[weights[i]]).insert(some[i]);
  }
  return found;
}

void Spellings::note(const Plan& plan, std::span<const RowMap> rows) {
  if (columns_.empty()) return;
  for (auto [entry, end] = columns_.equal_range(plan.table->name); entry != end; ++entry) {
    ListedColumn& column = entry->second;
    const auto place = plan.table->find_column_in_any_case(column.source().name);
    if (!place) continue;
    for (const RowMap& row : rows) {
      if (row.kind == RowKind::kDelete) continue;
      const Cell* const cell = cell_in(row.after, row.before, *place);
      if (cell == nullptr) {
        add(column, plan.table->columns[*place].default_text);
      } else if (auto text = column.key.text_of(0, plan.columns[*place], *cell)) {
        add(column, std::move(*text));
      }
    }
  }
}

void Spellings::note(const TableName& table, const Column& column, std::string text) {
  if (ListedColumn* const listed = find(table, column)) add(*listed, std::move(text));
}

void Spellings::forget(const TableName& table) {
  for (auto [entry, end] = columns_.equal_range(table); entry != end; entry = columns_.erase(entry))
    run(fmt::format("DELETE FROM spellings WHERE id = {}", entry->second.id));
}

void Spellings::forget_all() {
  columns_.clear();
  file_.reset();
}

}  // namespace rowcast::sql
