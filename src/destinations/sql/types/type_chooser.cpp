#include "type_chooser.h"

#include "../migrations/fill.h"
#include "../rows/conversion.h"
#include "rowcast/destinations/sql/canonical_text.h"

namespace rowcast::sql {
namespace {

ColumnRole role_in_source(const Table& source, const Column& column) {
  const auto is_it = [&](std::size_t index) { return source.columns[index].name == column.name; };
  return std::ranges::any_of(source.row_key(), is_it) ? ColumnRole::kKey : ColumnRole::kValue;
}

bool is_in_foreign_key(const Table& source, const Column& column) {
  return std::ranges::any_of(source.foreign_keys, [&](const ForeignKey& key) {
    return std::ranges::count(key.columns, column.name) > 0;
  });
}

// A target's String may serve for bytes too.
bool suits_column(const TargetTypes& types, const std::string& type, const Column& column) {
  return type == types.plain_type(column, ColumnRole::kValue) ||
         is_convertible(column, types.described(type));
}

}  // namespace

TypeChooser::TypeChooser(const CopyConfig& config, TargetSession& session)
    : config_(config), session_(session) {
  for (const TypeRule& rule : config.type_rules.all()) {
    std::string& type = spellings_[rule.target_type];
    try {
      type = types().named_type(rule.target_type, session.idle());
    } catch (const TargetLost&) {
      throw;
    } catch (const Error& failure) {
      throw Error("sql_types has \"{}\", but {} cannot use that type: {}. Correct the rule.", rule.text,
                  config.url.shown(), failure.what());
    }
    if (rule.source_type && !suits_column(types(), type, *rule.source_type)) {
      throw Error("sql_types has \"{}\", but a {} cannot be converted to {}. Correct the rule.", rule.text,
                  type_name(rule.source_type->type), type);
    }
  }
}

void TypeChooser::check_rule(const Table& source, const Column& column) const {
  const TypeRule* const rule = config_.type_rules.find(source.name, column);
  if (rule == nullptr || suits_column(types(), spellings_.at(rule->target_type), column)) return;
  throw Error(
      "sql_types has \"{}\", but {} of {} is a {}, which cannot be converted to that. Correct the rule.",
      rule->text, quote_identifier(column.name), source.name.quoted(), type_name(column.type));
}

std::string TypeChooser::wider_type(const Table& source, const ValueGuard::Misfit& misfit) const {
  const Column& target = *misfit.target;
  const TypeRule* const rule = config_.type_rules.find(source.name, *misfit.source);
  const ColumnRole role = role_in_source(source, *misfit.source);
  std::string plain = types().plain_type(*misfit.source, role);
  // Text holds any value as it prints, which is the source's own only if it was not converted.
  const bool is_unconverted =
      stored_kind(*misfit.source, target) == stored_kind(*misfit.source, types().described(plain)) ||
      (is_address(target.type) && !is_binary_string(misfit.source->type));
  const bool is_native = target.target_type == types().native_type(*misfit.source, role) ||
                         (!config_.has_source && types().is_narrow(target));
  if (rule == nullptr && config_.follows_ddl && is_native && is_unconverted && plain != target.target_type &&
      target.type != ColumnType::kTinyInt) {
    return plain;
  }
  throw TargetRefused(
      "{} of {} has the value {}, which does not fit its type {} in {}. {} the column the type {} there, or "
      "drop "
      "that table so that it is made and filled anew",
      quote_identifier(misfit.source->name), source.name.quoted(), misfit.value, target.target_type,
      config_.url.shown(),
      rule == nullptr ? "Give" : fmt::format("Take \"{}\" out of sql_types. Then give", rule->text), plain);
}

const Column* TypeChooser::present_column(const Table& source, const Column& column,
                                          const Table* present) const {
  return present == nullptr
             ? nullptr
             : copied_column(config_, session_.dialect(), source.name, column, *present).target;
}

std::string TypeChooser::ruled_type(const Table& source, const Column& column) const {
  const TypeRule* const rule = config_.type_rules.find(source.name, column);
  return rule == nullptr ? "" : spellings_.at(rule->target_type);
}

// Messages may leave the source's collation to be guessed, and under a wrong one two keys could merge.
std::string TypeChooser::default_type(const Table& source, const Column& column, TableStyle style) const {
  if (style == TableStyle::kPlain ||
      (!config_.has_source && is_text(column.type) && role_in_source(source, column) == ColumnRole::kKey))
    return std::string(kPlainType);
  return is_in_foreign_key(source, column) ? types().referring_type(column, session_) : "";
}

std::string TypeChooser::new_type(const Table& source, const Column& column, TableStyle style) const {
  if (config_.transforms.action_of(source.name, column.name).is_hidden())
    return default_type(source, column, style);
  check_rule(source, column);
  const std::string ruled = ruled_type(source, column);
  return ruled.empty() ? default_type(source, column, style) : ruled;
}

// A target whose description of a type is not exact gives none.
std::string TypeChooser::kept_type(const Table& source, const Column& column, const Column& present,
                                   TableStyle style) const {
  return present.target_type.empty() ? default_type(source, column, style) : present.target_type;
}

std::string TypeChooser::altered_type(const DdlChange& change, const Column& before, const Column& after,
                                      const Column& present, TableStyle style) const {
  const auto type_by_default = [&](const Table& source, Column column) {
    column.target_type = default_type(source, column, style);
    return types().chosen_type(column, role_in_source(source, column));
  };
  const std::string earlier = type_by_default(*change.before, before);
  // Without the source, `before` may be the copy's own column, which has a type until a statement redefines
  // it.
  const bool is_same = before.target_type == after.target_type &&
                       earlier == type_by_default(*change.after, after) &&
                       (type_text(before) == type_text(after) ||
                        ruled_type(*change.before, before) == ruled_type(*change.after, after));
  if (is_same) return kept_type(*change.after, after, present, style);
  const ColumnRole role = role_in_source(*change.before, before);
  const bool is_widened = present.target_type == types().plain_type(before, role) &&
                          present.target_type != types().native_type(before, role) &&
                          family_of(before.type) == family_of(after.type);
  return new_type(*change.after, after, is_widened ? TableStyle::kPlain : style);
}

bool TypeChooser::holds_fill(const Column& column) const {
  const Fill fill(column);
  if (!fill.value) return true;
  const Column target = session_.dialect().shape_of(column, ColumnRole::kValue);
  Buffer scratch;
  const Value value = session_.dialect().stored(fill.value->plan(), fill.value->cell(), target, scratch);
  return value.kind == Value::Kind::kNull || types().holds(value, target);
}

Table TypeChooser::typed(Table source, const Table* present, TableStyle style) const {
  for (Column& column : source.columns) {
    const Column* const found = present_column(source, column, present);
    column.target_type =
        found != nullptr ? kept_type(source, column, *found, style) : new_type(source, column, style);
  }
  return source;
}

DdlChange TypeChooser::typed(DdlChange change, const Table* present, TableStyle style) const {
  if (!change.after) return change;
  if (!change.before || change.kind == DdlChange::Kind::kTableCreate) {
    change.after = std::make_shared<const Table>(typed(*change.after, present, style));
    return change;
  }
  Table after = *change.after;
  for (std::size_t i = 0; i < after.columns.size(); ++i) {
    Column& column = after.columns[i];
    const auto origin =
        i < change.origins.size() ? change.origins[i] : change.before->find_column(column.name);
    const Column* const before = origin ? &change.before->columns[*origin] : nullptr;
    if (const Column* const found = origin ? present_column(*change.before, *before, present) : nullptr) {
      column.target_type = altered_type(change, *before, change.after->columns[i], *found, style);
      continue;
    }
    column.target_type = new_type(after, column, style);
    // The rows that are there get a value that no change will show, such as a zero date.
    if (present != nullptr && column.target_type.empty() && !holds_fill(column))
      column.target_type = kPlainType;
  }
  change.before = std::make_shared<const Table>(typed(*change.before, present, style));
  change.after = std::make_shared<const Table>(std::move(after));
  return change;
}

}  // namespace rowcast::sql
