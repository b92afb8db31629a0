#include "copied_shape.h"

#include <fmt/format.h>

#include <set>

#include "names.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/key_text.h"
#include "rowcast/row/value_text.h"
#include "rowcast/transform/keyed_hash.h"

namespace rowcast::sql {
namespace {

constexpr std::size_t kDigestDigits = 16;

bool is_hashed_in_key(const CopyConfig& config, const TableName& source, const std::string& column) {
  if (config.transforms.action_of(source, column).in_key == ColumnAction::InKey::kKeep) return false;
  if (config.transforms.has_key_secret()) return true;
  throw Error(
      "exclude_columns hides {} of {}, without which the copy cannot tell its rows apart. Set mask_key, so "
      "that the copy's key holds a keyed hash of it, or clear_keys=true to leave it readable there.",
      quote_identifier(column), source.quoted());
}

}  // namespace

CopiedColumn copied_column(const CopyConfig& config, const Dialect& dialect, const TableName& source,
                           const Column& column, const Table& target) {
  using enum CopiedColumn::Form;
  auto place = target.find_column(second_column_name(column.name));
  if (!place) place = target.find_column_in_any_case(dialect.column_name(column.name));
  const ColumnAction action = config.transforms.action_of(source, column.name);
  if (action.in_row == ColumnAction::InRow::kReplace) {
    if (!place) return {kMissing};
    if (action.column_mask->kind == ColumnMask::Kind::kHash) return {kHashed, &target.columns[*place]};
    return {kMasked, &target.columns[*place], action.column_mask};
  }
  const bool is_excluded = action.is_hidden();
  if (!place) return {is_excluded ? kExcluded : kMissing};
  if (is_excluded && std::ranges::count(target.row_key(), *place) == 0) return {kExcluded};
  return {is_excluded && is_hashed_in_key(config, source, column.name) ? kHashed : kAsItIs,
          &target.columns[*place]};
}

Value hashed_value(const CopyConfig& config, const ColumnPlan& column, const Cell& cell, Buffer& scratch) {
  if (cell.state != Cell::State::kValue) return {};
  scratch.reset(kKeptScratchBytes);
  append_value_text(column, cell, scratch);
  keep_key_distinct(column, cell, nullptr, scratch);
  replace_with_keyed_hash(config.transforms.key_secret(), 0, scratch);
  return {Value::Kind::kText, scratch.text()};
}

Value copied_value(const CopyConfig& config, const Dialect& dialect, const CopiedColumn& copied,
                   const ColumnPlan& column, const Cell& cell, Buffer& scratch) {
  if (copied.form == CopiedColumn::Form::kHashed) return hashed_value(config, column, cell, scratch);
  if (copied.mask == nullptr) return dialect.stored(column, cell, *copied.target, scratch);
  if (cell.state != Cell::State::kValue || !copied.mask->gives_text()) return {};
  static const Column kText{.type = ColumnType::kLongText, .charset = &Charset::utf8mb4()};
  thread_local Buffer text;
  text.reset(kKeptScratchBytes);
  (void)text.room(1);
  copied.mask->append(column, cell, text);
  const Cell masked{text.bytes().data(), static_cast<std::uint32_t>(text.size()), Cell::State::kValue};
  return dialect.stored(ColumnMask::text_plan(kText), masked, *copied.target, scratch);
}

Table copied_shape(const Table& source, const CopyConfig& config, HiddenKey hidden_key) {
  config.transforms.masks().require_maskable(source);
  Table shape{.name = source.name};
  Key key{.kind = KeyKind::kPrimary};
  for (const std::size_t column : source.row_key()) key.columns.push_back(source.columns[column].name);
  for (const Column& column : source.columns) {
    const ColumnAction action = config.transforms.action_of(source.name, column.name);
    const bool is_kept_key =
        hidden_key == HiddenKey::kKept && std::ranges::count(key.columns, column.name) > 0;
    if (is_kept_key && is_hashed_in_key(config, source.name, column.name)) {
      shape.columns.push_back({.name = column.name,
                               .type = ColumnType::kChar,
                               .length = kKeyedHashDigits,
                               .charset = Charset::named("ascii"),
                               .nullable = false});
    } else if (action.in_row == ColumnAction::InRow::kReplace) {
      shape.columns.push_back(action.column_mask->applied_to(column));
    } else if (is_kept_key || !action.is_hidden()) {
      shape.columns.push_back(column);
    }
  }
  if (key.columns.empty() || shape.columns_of(key).size() != key.columns.size()) return shape;
  for (const Key& each : source.keys) {
    const bool is_it = each.columns == key.columns && each.kind != KeyKind::kIndex;
    if (is_it && (key.prefixes.empty() || each.kind == KeyKind::kPrimary)) key.prefixes = each.prefixes;
  }
  for (std::size_t i = 0; i < key.prefixes.size(); ++i) {
    Column& column = shape.columns[shape.columns_of(key)[i]];
    if (is_hashed_in_key(config, source.name, column.name)) key.prefixes[i] = 0;
    if (key.prefixes[i] > 0 && !column.length) column.length = key.prefixes[i];
  }
  shape.keys.push_back(std::move(key));
  return shape;
}

HiddenKey hidden_key_in(const Table& target, const Table& source, const CopyConfig& config,
                        const Dialect& dialect) {
  const std::vector<std::size_t> target_key = target.row_key();
  std::size_t shared = 0;
  const Column* left_out = nullptr;
  for (const std::size_t index : source.row_key()) {
    const CopiedColumn copied = copied_column(config, dialect, source.name, source.columns[index], target);
    if (copied.form == CopiedColumn::Form::kExcluded) left_out = &source.columns[index];
    if (copied.target != nullptr)
      shared += std::ranges::count(target_key, copied.target - target.columns.data());
  }
  if (left_out == nullptr) return HiddenKey::kKept;
  if (target_key.empty() || shared < target_key.size()) return HiddenKey::kLeftOut;
  throw Error(
      "The key of {} in the copy lacks the excluded column {}, so rows would merge. Drop that table, set "
      "mask_key or clear_keys=true, and bootstrap it.",
      source.name.quoted(), quote_identifier(left_out->name));
}

std::string mask_digest(const TableName& source, const std::string& column, const CopyConfig& config) {
  const ColumnMask* const mask = config.transforms.masks().find(source, column);
  if (mask == nullptr || (column == kSourceColumn && config.transforms.names().is_shard(source))) return "";
  return keyed_hash(mask->secret, fmt::format("{} = {}", fold_case(column), mask->name()))
      .substr(0, kDigestDigits);
}

std::string hashing_of(const Table& copied, const TableName& source, const CopyConfig& config) {
  const auto count = std::ranges::count_if(copied.row_key(), [&](std::size_t column) {
    const std::string& name = copied.columns[column].name;
    return config.transforms.masks().find(source, name) == nullptr && is_hashed_in_key(config, source, name);
  });
  std::set<std::string> digests;
  if (count > 0)
    digests.insert(
        config.transforms.key_hash(fmt::format("{} hashed columns", count)).substr(0, kDigestDigits));
  for (const Column& column : copied.columns) digests.insert(mask_digest(source, column.name, config));
  digests.erase("");
  return fmt::format("{}", fmt::join(digests, std::string_view(&kDigestJoint, 1)));
}

void fail_on_other_hashing(const TableName& source, const CopyConfig& config) {
  throw Error(
      "{} in {} was written under another mask_key, mask, clear_keys or exclude_columns, whose values cannot "
      "be "
      "brought in line. Go back to those options, or drop that table there and fill it again.",
      source.quoted(), config.url.shown());
}

}  // namespace rowcast::sql
