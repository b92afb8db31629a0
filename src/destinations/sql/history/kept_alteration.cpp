#include "kept_alteration.h"

#include <fmt/format.h>

#include <algorithm>

#include "../migrations/common_type.h"
#include "../migrations/fill.h"
#include "../migrations/value_changes.h"
#include "../rows/conversion.h"
#include "../tables/copied_shape.h"
#include "kept_columns.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/base/utf16.h"

namespace rowcast::sql {
namespace {

class KeptPlanner {
 public:
  KeptPlanner(const PlanningTools& tools, const TargetTable& target, const DdlChange& change)
      : tools_(tools),
        dialect_(tools.dialect),
        keep_(target.keep),
        change_(change),
        present_(target.stored_shape),
        earlier_(copied_shape(*change.before, tools.config)),
        wanted_(copied_shape(*change.after, tools.config)),
        next_{.name = present_.name, .columns = present_.columns},
        is_claimed_(present_.columns.size()) {}

  std::vector<DdlStep> plan() {
    for (const Column& column : wanted_.columns) take(column);
    for (std::size_t i = 0; i < is_claimed_.size(); ++i) {
      const auto has_its_name = [&](const Column& column) {
        return equals_ignoring_case(name_of(column), present_.columns[i].name);
      };
      if (!is_claimed_[i] && std::ranges::any_of(wanted_.columns, has_its_name)) set_aside(next_.columns[i]);
    }
    next_.keys = with_added_columns(wanted_, keep_, dialect_.kind()).keys;
    for (std::string& name : next_.keys.front().columns) name = dialect_.column_name(name);
    append_steps(plan_stored_change(tools_, present_, next_), steps_);
    return std::move(steps_);
  }

  // Whether a column that the source has is yet to get its values.
  [[nodiscard]] bool has_empty_column() const { return has_empty_column_; }

 private:
  [[nodiscard]] std::string name_of(const Column& source) const { return dialect_.column_name(source.name); }

  [[nodiscard]] const Column* origin_of(const Column& column) const {
    const auto index = change_.after->find_column(column.name);
    const auto origin = index && *index < change_.origins.size() ? change_.origins[*index] : std::nullopt;
    const auto copied = origin ? earlier_.find_column(change_.before->columns[*origin].name) : std::nullopt;
    return copied ? &earlier_.columns[*copied] : nullptr;
  }

  void take(Column column) {
    constexpr std::size_t kNowhere = SIZE_MAX;
    const bool is_in_key =
        !wanted_.keys.empty() && std::ranges::count(wanted_.keys[0].columns, column.name) > 0;
    const ColumnRole role = is_in_key ? ColumnRole::kKey : ColumnRole::kValue;
    const Column* const before = origin_of(column);
    const std::size_t place =
        before != nullptr ? present_.find_column_in_any_case(name_of(*before)).value_or(kNowhere) : kNowhere;
    column.name = name_of(column);
    column.auto_increment = false;
    std::optional<Column> holder =
        place != kNowhere ? holder_of(present_.columns[place], *before, column, role) : std::nullopt;
    if (!holder) {
      has_empty_column_ |= before != nullptr;
      if (before != nullptr && !is_in_key) {
        column.default_kind = DefaultKind::kNull;
        column.nullable = true;
      }
      next_.columns.push_back(is_in_key && !Fill(column).value ? without_default(column) : column);
      return;
    }
    holder->name = column.name;
    if (is_in_key && is_large_object(holder->type)) holder->length = column.length;
    is_claimed_[place] = true;
    next_.columns[place] = std::move(*holder);
    if (is_in_key && present_.columns[place].nullable) replace_nulls(present_.columns[place]);
  }

  // Such a column is filled with zero or an empty string.
  static Column without_default(Column column) {
    column.default_kind = DefaultKind::kNone;
    column.nullable = column.generated = false;
    column.period_role = PeriodRole::kNone;
    return column;
  }

  [[nodiscard]] std::optional<Column> holder_of(const Column& present, const Column& before,
                                                const Column& after, ColumnRole role) const {
    if (dialect_.column_type(before, role) == dialect_.column_type(after, role)) return present;
    // The source's type tells more than the target's, unless that was widened for still older values.
    const TargetTypes& types = dialect_.types();
    const bool is_as_made = present.target_type == types.native_type(before, role) ||
                            present.target_type == types.plain_type(before, role);
    Column old = is_as_made ? before : present;
    old.auto_increment = false;
    if (!keeps_values(old, after) && keeps_values(after, old)) return present;
    std::optional<Column> holder = keeps_values(old, after) ? after : common_type(old, after, role);
    if (holder && !keeps_values(old, after)) holder->target_type = kPlainType;
    const auto is_decimal = [&](const Column& column) {
      return dialect_.shape_of(column, role).type == ColumnType::kDecimal;
    };
    // A target may garble a decimal when it casts it to text.
    const bool is_exact =
        holder && casts_exactly(dialect_, old, *holder, role) && (!is_decimal(old) || is_decimal(*holder));
    return is_exact ? holder : std::nullopt;
  }

  void set_aside(Column& column) {
    constexpr std::size_t kStemUnits = 15;  // So that no target cuts the name short.
    const std::string stem(first_utf16_units(column.name, kStemUnits));
    std::string name;
    for (int number = 1; name.empty() || next_.find_column_in_any_case(name); ++number)
      name = fmt::format("{}_dropped_{}", stem, number);
    log::warn("In the copy of {}, the earlier column {} is now {}.", wanted_.name.quoted(),
              dialect_.quote(column.name), dialect_.quote(name));
    column.name = std::move(name);
  }

  void replace_nulls(const Column& present) {
    const std::string is_null = dialect_.is_same(present, "NULL");
    if (dialect_
            .query(
                fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", dialect_.qualified(present_.name), is_null))
            .empty())
      return;
    const Column in_key = without_default(present);
    const Fill fill(in_key);
    if (!fill.value) return;
    Buffer scratch;
    const Assignment zero[] = {
        {dialect_.quote(present.name),
         dialect_.literal(dialect_.stored(fill.value->plan(), fill.value->cell(), in_key, scratch), in_key)}};
    for (std::string& text : dialect_.make_row_statements()->update_where(present_, zero, is_null, 0))
      steps_.push_back({std::move(text), present_.name});
  }

  const PlanningTools& tools_;
  Dialect& dialect_;
  Keep keep_;
  const DdlChange& change_;
  const Table& present_;
  Table earlier_;
  Table wanted_;
  Table next_;
  std::vector<bool> is_claimed_;  // For each present column, it says whether the source still has it.
  std::vector<DdlStep> steps_;
  bool has_empty_column_ = false;
};

}  // namespace

DdlSteps plan_kept_alteration(const PlanningTools& tools, const TargetTable& target, const DdlChange& change,
                              Alteration& plain) {
  KeptPlanner planner(tools, target, change);
  DdlSteps steps = planner.plan();
  // Old values keep their digits here, so only a snapshot gives the current rows the source's.
  plain.needs_rows |=
      planner.has_empty_column() || std::ranges::any_of(plain.edit.columns, [](const ColumnEdit& column) {
        return column.conversion == Conversion::kRescaled &&
               column.old_scale != column.source.scale.value_or(0);
      });
  plain.hashing = hashing_of(copied_shape(*change.after, tools.config), change.after->name, tools.config);
  plain.warnings.clear();
  return steps;
}

}  // namespace rowcast::sql
