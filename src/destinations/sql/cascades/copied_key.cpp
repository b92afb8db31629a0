#include "copied_key.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/key_literals.h"

namespace rowcast::sql {
namespace {

constexpr std::size_t kKeysInPage = 25'000;

}  // namespace

std::optional<CopiedKey> CopiedKey::find(Copy& copy, const CopyConfig& config, const CascadeTable& table,
                                         std::span<const std::size_t> columns) {
  if (!table.is_copied || columns.empty()) return std::nullopt;
  CopiedKey key(copy, config);
  key.source_ = table.definition;
  key.target_ = copy.find(key.source_->name);
  if (!key.target_) return std::nullopt;
  for (const std::size_t index : columns) {
    const Column& column = key.source_->columns[index];
    const CopiedColumn copied =
        copied_column(config, key.dialect(), key.source_->name, column, key.target_->shape);
    if (copied.target == nullptr || copied.form == CopiedColumn::Form::kMasked) return std::nullopt;
    const bool is_hashed = copied.form == CopiedColumn::Form::kHashed;
    key.columns_.push_back({&column, copied.target,
                            is_hashed ? Value::Kind::kText : stored_kind(column, *copied.target), is_hashed});
  }
  return key;
}

CopiedKey CopiedKey::only(std::size_t index) const {
  CopiedKey key = *this;
  key.columns_ = {columns_[index]};
  return key;
}

std::optional<std::string> CopiedKey::text_of(std::size_t index, const ColumnPlan& plan,
                                              const Cell& cell) const {
  const KeyColumn& column = columns_[index];
  Buffer scratch;
  const Value value = column.is_hashed ? hashed_value(*config_, plan, cell, scratch)
                                       : dialect().stored(plan, cell, *column.target, scratch);
  return value.kind == Value::Kind::kNull ? std::nullopt : std::optional<std::string>(value.text);
}

std::optional<KeyTexts> CopiedKey::in_image(const Plan& plan, std::span<const std::size_t> places,
                                            std::span<const Cell> image,
                                            std::span<const Cell> fallback) const {
  KeyTexts key;
  for (const std::size_t place : places) {
    const Cell* const cell = cell_in(image, fallback, place);
    auto text = cell != nullptr ? text_of(key.size(), plan.columns[place], *cell) : std::nullopt;
    if (!text) return std::nullopt;
    key.push_back(std::move(*text));
  }
  return key;
}

std::optional<std::vector<std::size_t>> CopiedKey::places_in(const Plan& plan) const {
  std::vector<std::size_t> places;
  for (const KeyColumn& column : columns_) {
    const auto place = plan.table->find_column_in_any_case(column.source->name);
    if (!place) return std::nullopt;
    places.push_back(*place);
  }
  return places;
}

std::string CopiedKey::literal(std::size_t index, std::string_view text) const {
  return dialect().literal({columns_[index].kind, text}, *columns_[index].target);
}

std::string CopiedKey::compared_name(std::size_t index) const {
  return dialect().exact(*columns_[index].target);
}

bool CopiedKey::follows_from(const CopiedKey& parent) const {
  return std::ranges::equal(parent.columns_, columns_, [](const KeyColumn& from, const KeyColumn& to) {
    // A hash is made of the text that messages have, and the copy keeps that very text only for these.
    return from.is_hashed == to.is_hashed ||
           (to.is_hashed && (is_integer(from.source->type) || is_text(from.source->type)));
  });
}

KeyTexts CopiedKey::translate(const CopiedKey& parent, KeyTexts key) const {
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (columns_[i].is_hashed && !parent.columns_[i].is_hashed) key[i] = config_->transforms.key_hash(key[i]);
  }
  return key;
}

// Most answers fit one page, and without an order the target is free to use the condition's index.
void CopiedKey::read(const std::string& condition, const std::string& tag,
                     const std::function<void(std::vector<Found>&)>& visit) const {
  std::vector<Found> page = select(condition, tag, "");
  if (page.size() < kKeysInPage) return visit(page);
  std::vector<std::string> names;
  for (const KeyColumn& column : columns_) {
    // An ENUM is ordered by its numbers, but compared by its labels.
    const std::string name = compared_name(names.size());
    names.push_back(has_labels(column.target->type) ? fmt::format("CAST({} AS CHAR)", name) : name);
  }
  const std::string order = fmt::format(" ORDER BY {}", fmt::join(names, ", "));
  for (KeyLiterals last;;) {
    page = select(fmt::format("({}) AND ({})", condition, after_condition(names, last)), tag, order);
    if (page.size() < kKeysInPage) return visit(page);
    last.clear();
    for (const std::string& text : page.back().key) last.push_back(literal(last.size(), text));
    visit(page);
  }
}

std::vector<CopiedKey::Found> CopiedKey::select(const std::string& condition, const std::string& tag,
                                                const std::string& order) const {
  std::string list;
  std::string names;
  std::string tests;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string name = dialect().quote(columns_[i].target->name);
    list += fmt::format("{} AS rowcast_{}, ", dialect().readable(*columns_[i].target), i);
    names += name + ", ";
    tests += fmt::format(" AND {} IS NOT NULL", name);
  }
  const DialectKind& kind = dialect().kind();
  const bool is_log = !kind.log_order_column.empty() && target_->shape.row_key().empty();
  const std::string uncancelled =
      is_log ? fmt::format(" GROUP BY {}rowcast_tag HAVING sum(1 - 2 * {}) > 0", names, kind.cancel_mark)
             : "";
  copy_->send();
  std::vector<Found> page;
  for (auto& row : copy_->session().idle().query(fmt::format(
           "SELECT {}{} AS rowcast_tag FROM {} AND ({}){}{}{} LIMIT {}", list, tag,
           dialect().current_rows(*target_), condition, tests, uncancelled, order, kKeysInPage))) {
    Found& found = page.emplace_back();
    for (const KeyColumn& column : columns_) {
      std::string text = std::move(row[found.key.size()]).value_or("");
      const bool is_hex = column.kind == Value::Kind::kBytes && is_binary_type(column.target->type);
      found.key.push_back(is_hex ? decode_hex(text) : std::move(text));
    }
    found.tag = parse_integer<std::size_t>(row.back().value_or("")).value_or(0);
  }
  return page;
}

}  // namespace rowcast::sql
