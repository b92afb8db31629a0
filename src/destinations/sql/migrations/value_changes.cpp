#include "value_changes.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "common_type.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {
namespace {

// Counts characters for text, and otherwise bytes.
std::uint64_t capacity_of(const Column& column) {
  return is_large_object(column.type) ? large_object_capacity(column.type) : column.length.value_or(0);
}

bool keeps_characters(const Column& from, const Column& to) {
  if (from.charset == to.charset) return true;
  return from.charset != nullptr && to.charset != nullptr &&
         (from.charset->same_encoding(*to.charset) ||
          (to.charset == &Charset::utf8mb4() && !from.charset->is_binary()));
}

// The source looks each value up among the new labels, unless those only go on from the old ones.
bool keeps_labels(const Column& from, const Column& to) {
  if (to.labels.size() >= from.labels.size() &&
      std::equal(from.labels.begin(), from.labels.end(), to.labels.begin()))
    return true;
  // A collation could take one label for another, and the empty value of an ENUM could become a label.
  std::set<std::string> distinct;
  for (const std::string& label : to.labels) {
    const bool is_plain =
        !label.empty() && std::ranges::all_of(label, [](char c) { return c > ' ' && c < 127; });
    if (!is_plain || !distinct.insert(to_ascii_lower(label)).second) return false;
  }
  auto place = to.labels.begin();
  return std::ranges::all_of(from.labels, [&](const std::string& label) {
    // A SET shows its members in the order of the labels.
    place = std::find(from.type == ColumnType::kSet ? place : to.labels.begin(), to.labels.end(), label);
    return place != to.labels.end();
  });
}

bool reads_alike(const Column& from, const Column& to) {
  return std::tie(from.type, from.length, from.scale, from.charset, from.collation, from.labels,
                  from.is_unsigned, from.zerofill) == std::tie(to.type, to.length, to.scale, to.charset,
                                                               to.collation, to.labels, to.is_unsigned,
                                                               to.zerofill);
}

// No value of an exact number is larger.
double bound_of(const Column& number) {
  return is_integer(number.type) ? static_cast<double>(IntegerRange::of(number).most)
                                 : std::pow(10.0, digits_before_point(number));
}

}  // namespace

bool keeps_values(const Column& from, const Column& to) {
  using enum ColumnType;
  if (to.auto_increment && !from.auto_increment) return false;
  if (!keeps_characters(from, to) && from.type != kJson) return false;
  if (is_integer(from.type) && is_integer(to.type)) {
    const int growth = traits_of(to.type).fixed_bytes - traits_of(from.type).fixed_bytes;
    return from.is_unsigned == to.is_unsigned ? growth >= 0 : from.is_unsigned && growth > 0;
  }
  if ((is_text(from.type) && is_text(to.type) && to.type != kChar) ||
      (is_binary_string(from.type) && is_binary_string(to.type) && to.type != kBinary)) {
    const bool counts_bytes = is_text(to.type) && is_large_object(to.type) &&
                              (!is_large_object(from.type) || from.charset != to.charset);
    return to.type == kLongText || capacity_of(to) >= capacity_of(from) * (counts_bytes ? 4 : 1);
  }
  if (from.type != to.type || from.scale != to.scale || (to.is_unsigned && !from.is_unsigned)) return false;
  if (has_labels(from.type)) return keeps_labels(from, to);
  return from.type == kBinary ? to.length == from.length : to.length >= from.length;
}

bool is_computed_anew(const DdlChange& change, std::size_t column) {
  if (std::ranges::count(change.redefined, column) > 0) return true;
  // Without the expression's words, or through another generated column, it may read any column.
  const std::vector<std::string>& words = change.after->columns[column].generated_from;
  const auto is_named = [&](const Column& other) {
    return std::ranges::count(words, fold_case(other.name)) > 0;
  };
  const auto is_named_and_generated = [&](const Column& other) { return other.generated && is_named(other); };
  const bool may_read_any =
      words.empty() || std::ranges::any_of(change.after->columns, is_named_and_generated);
  for (std::size_t i = 0; i < change.origins.size(); ++i) {
    const Column& other = change.after->columns[i];
    const std::optional<std::size_t>& origin = change.origins[i];
    if (!may_read_any && !is_named(other) && !(origin && is_named(change.before->columns[*origin]))) continue;
    if (origin ? !reads_alike(change.before->columns[*origin], other) ||
                     (other.generated && std::ranges::count(change.redefined, i) > 0) ||
                     other.nullable != change.before->columns[*origin].nullable ||
                     other.auto_increment != change.before->columns[*origin].auto_increment
               : change.before->find_column_in_any_case(other.name).has_value())
      return true;
  }
  return false;
}

// It reads rows that are no longer current too, since those are converted with the others.
bool CopiedValues::has_row(const std::string& condition) {
  return !dialect_
              .query(fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", dialect_.qualified(table_.shape.name),
                                 condition))
              .empty();
}

bool CopiedValues::has_null() {
  return !dialect_
              .query(fmt::format("SELECT 1 FROM {} AND {} LIMIT 1", dialect_.current_rows(table_),
                                 dialect_.is_same(present_, "NULL")))
              .empty();
}

bool CopiedValues::has_value() { return has_row(dialect_.quote(present_.name) + " IS NOT NULL"); }

bool CopiedValues::fit_integer(const Column& to) {
  const IntegerRange range = IntegerRange::of(to);
  // AUTO_INCREMENT numbers the rows that have none.
  return !has_row(fmt::format(
      "{0} > {1} OR {0} < {2}{3}", dialect_.readable(present_), range.most, range.least,
      to.auto_increment ? fmt::format(" OR {0} = 0 OR {0} IS NULL", dialect_.readable(present_)) : ""));
}

bool CopiedValues::fit_text(const Column& to) {
  const std::string name = dialect_.quote(present_.name);
  return !has_row(fmt::format("{} > {}{}", editor_.length_of(name),
                              capacity_of(to) / (is_large_object(to.type) ? 4 : 1),
                              to.type == ColumnType::kChar ? fmt::format(" OR {} LIKE '% '", name) : ""));
}

bool CopiedValues::fit(const Column& from, const Column& to) {
  if (is_integer(from.type) && is_integer(to.type)) return is_exact_number(present_.type) && fit_integer(to);
  if (is_text(from.type) && is_text(to.type) && is_text(present_.type))
    return keeps_characters(from, to) && fit_text(to);
  return false;
}

bool CopiedValues::seem_to_fit(const Column& to) {
  const Column& from = present_;
  if (is_integer(from.type) && is_integer(to.type)) return fit_integer(to);
  if (to.auto_increment) return false;
  if (is_text(from.type) && is_text(to.type)) return fit_text(to);
  if (is_text(from.type) && to.type == ColumnType::kEnum) {
    std::vector<std::string> labels;
    for (const std::string& label : to.labels)
      labels.push_back(dialect_.literal({Value::Kind::kText, label}, from));
    return !has_row(fmt::format("{0} IS NOT NULL AND {0} NOT IN ({1})", dialect_.quote(from.name),
                                fmt::join(labels, ",")));
  }
  return is_date_or_time(from.type) && from.type == to.type && to.scale.value_or(0) >= from.scale.value_or(0);
}

bool CopiedValues::are_rescaled(const Column& from, const Column& to) {
  const std::uint8_t scale = from.scale.value_or(0);
  const bool is_held_exactly =
      from.type == ColumnType::kDecimal
          ? from.length && present_.type == from.type && present_.scale.value_or(0) == scale
          : is_integer(from.type) && is_exact_number(present_.type);
  // No value has more, or the test below finds it.
  const std::uint32_t whole_digits = is_exact_number(from.type) && is_exact_number(to.type)
                                         ? std::min(digits_before_point(from), digits_before_point(to))
                                         : 0;
  if (!is_held_exactly || !is_exact_number(to.type) || (is_integer(from.type) && is_integer(to.type)) ||
      to.auto_increment || !editor_.can_rescale(whole_digits + std::max(scale, to.scale.value_or(0))))
    return false;
  // In a lax sql_mode, the source clamps what does not fit. The margin allows for rounding.
  const double limit = bound_of(to) * (bound_of(to) > 1 ? 0.9 : 0.4);
  const std::string real = editor_.as_real(dialect_.readable(present_));
  if (to.lacks_sign() && !from.lacks_sign() && has_row(real + " < 0")) return false;
  return bound_of(from) < limit || !has_row(fmt::format("abs({}) > {:e}", real, limit));
}

}  // namespace rowcast::sql
