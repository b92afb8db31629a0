#include "alteration.h"

#include <fmt/format.h>

#include "conversion.h"
#include "copied_shape.h"
#include "fill.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// Counts characters for text, and otherwise bytes.
std::uint64_t capacity_of(const Column& column) {
  return is_large_object(column.type) ? large_object_capacity(column.type) : column.length.value_or(0);
}

}  // namespace

bool keeps_values(const Column& from, const Column& to) {
  using enum ColumnType;
  const bool keeps_characters =
      from.charset == to.charset || (from.charset != nullptr && to.charset != nullptr &&
                                     (from.charset->same_encoding(*to.charset) ||
                                      (to.charset == &Charset::utf8mb4() && !from.charset->is_binary())));
  if (to.auto_increment && !from.auto_increment) return false;
  if (!keeps_characters && from.type != kJson) return false;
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
  if (from.type == kEnum || from.type == kSet)
    return to.labels.size() >= from.labels.size() &&
           std::equal(from.labels.begin(), from.labels.end(), to.labels.begin());
  return from.type == kBinary ? to.length == from.length : to.length >= from.length;
}

namespace {

class Planner {
 public:
  Planner(Dialect& dialect, const CopyConfig& config, const TargetTable& target, const DdlChange& change,
          std::string_view sql)
      : dialect_(dialect),
        config_(config),
        old_(target.shape),
        hidden_key_(old_.row_key().empty() ? HiddenKey::kLeftOut
                                           : hidden_key_in(old_, *change.before, config, dialect)),
        earlier_(copied_shape(*change.before, config, hidden_key_)),
        wanted_(copied_shape(*change.after, config, hidden_key_)),
        table_(dialect.qualified(old_.name)),
        may_delete_rows_(change.may_delete_rows) {
    result_.needs_rows = may_delete_rows_;
    keeps_prefixes_ = earlier_.keys.empty() || wanted_.keys.empty() ||
                      earlier_.keys[0].prefixes == wanted_.keys[0].prefixes;
    const std::string words = to_ascii_lower(sql);
    const bool redefines = words.find("modify") != std::string::npos ||
                           words.find("change") != std::string::npos ||
                           words.find("convert") != std::string::npos;
    for (const Column& column : wanted_.columns) {
      const auto index = change.after->find_column(column.name);
      const auto origin = index && *index < change.origins.size() ? change.origins[*index] : std::nullopt;
      const Column* const before = origin ? &change.before->columns[*origin] : nullptr;
      const auto present =
          before != nullptr ? old_.find_column_in_any_case(dialect.column_name(before->name)) : std::nullopt;
      ColumnChange& changed = columns_.emplace_back(
          ColumnChange{&column, before, present ? &old_.columns[*present] : nullptr,
                       std::ranges::count(wanted_.primary_key(), columns_.size()) > 0 ? ColumnRole::kKey
                                                                                      : ColumnRole::kValue});
      const bool was_hashed = before != nullptr && is_hashed(*before, earlier_);
      if (changed.present != nullptr && (was_hashed || is_hashed(column, wanted_))) {
        changed.is_lost =
            was_hashed != is_hashed(column, wanted_) || !keeps_values(*before, change.after->columns[*index]);
        if (!changed.is_lost)
          changed.before = &earlier_.columns[earlier_.find_column(before->name).value_or(0)];
      } else if (changed.present != nullptr) {
        changed.is_lost =
            !(keeps_values(*before, column) || (!config.has_source && fits_as_it_is(changed))) ||
            (column.generated && redefines) || outgrows_decimal(changed) ||
            !casts_exactly(dialect, *before, column, changed.role) ||
            (before->nullable && !column.nullable && has_nulls(*changed.present));
      } else {
        changed.is_lost = before != nullptr || !Fill(column).is_exact;
      }
      result_.needs_rows |= changed.is_lost;
    }
    for (const Column& column : change.before->columns) {
      const auto present = old_.find_column_in_any_case(dialect.column_name(column.name));
      if (present && std::ranges::count(columns_, &old_.columns[*present], &ColumnChange::present) == 0)
        dropped_.push_back(old_.columns[*present].name);
    }
  }

  Alteration plan() {
    const bool has_new_key = !keeps_prefixes_ || !keeps_key();
    const bool loses_key = std::ranges::any_of(columns_, [](const ColumnChange& changed) {
      return changed.role == ColumnRole::kKey && changed.is_lost;
    });
    const bool keeps_a_column = std::ranges::any_of(
        columns_, [](const ColumnChange& changed) { return changed.present != nullptr && !changed.is_lost; });
    // The copy's rows need not fit a new key: some may be awaiting a snapshot, or have outlived a cascade.
    if (config_.has_source &&
        (may_delete_rows_ || loses_key || has_new_key || (result_.needs_rows && !keeps_a_column))) {
      result_ = {.needs_rows = true};
      add("DROP TABLE " + table_);
      add(dialect_.create_table(old_.name, wanted_));
    } else if (has_new_key || !keeps_a_column || has_nested_names() || !alter_in_place()) {
      result_.steps.clear();
      rebuild();
    }
    // Without the source, only rows that the copy has can be wrong.
    if (!config_.has_source && result_.needs_rows) result_.needs_rows = has_row("1 = 1");
    result_.hashing = hashing_of(wanted_, wanted_.name, config_);
    return std::move(result_);
  }

 private:
  struct ColumnChange {
    const Column* wanted;
    const Column* before;   // This is the source's column, or null for a new one.
    const Column* present;  // This is the target's column, if it has one.
    ColumnRole role;
    bool is_lost = false;
  };

  void add(std::string text) { result_.steps.push_back({std::move(text), old_.name}); }
  void alter(const std::string& clause) { add(fmt::format("ALTER TABLE {} {}", table_, clause)); }

  // A target that keeps a long decimal as text may garble the values when it casts them.
  [[nodiscard]] bool outgrows_decimal(const ColumnChange& changed) const {
    return dialect_.shape_of(*changed.before, changed.role).type == ColumnType::kDecimal &&
           dialect_.shape_of(*changed.wanted, changed.role).type != ColumnType::kDecimal;
  }

  [[nodiscard]] bool is_hashed(const Column& column, const Table& shape) const {
    return shape.find_column(column.name) &&
           config_.transforms.action_of(shape.name, column.name).in_key != ColumnAction::InKey::kKeep;
  }

  bool has_row(const std::string& condition) {
    return !dialect_.query(fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", table_, condition)).empty();
  }
  bool has_nulls(const Column& column) { return has_row(dialect_.is_same(column, "NULL")); }

  // Messages may not have told the earlier type, so the copy's values show whether the new one changes any.
  bool fits_as_it_is(const ColumnChange& changed) {
    const Column& from = *changed.present;
    const Column& to = *changed.wanted;
    const std::string name = dialect_.quote(from.name);
    if (to.auto_increment) return is_integer(from.type) && !has_row(name + " = 0");
    if (is_integer(from.type) && is_integer(to.type)) {
      const std::uint64_t most =
          UINT64_MAX >> (64 - 8 * traits_of(to.type).fixed_bytes + (to.lacks_sign() ? 0 : 1));
      return !has_row(fmt::format("{0} > {1} OR {0} < {2}", name, most,
                                  to.lacks_sign() ? 0 : -static_cast<std::int64_t>(most) - 1));
    }
    if (is_text(from.type) && is_text(to.type)) {
      return !has_row(fmt::format("{}({}) > {}{}", dialect_.kind().length_function, name, capacity_of(to),
                                  to.type == ColumnType::kChar ? fmt::format(" OR {} LIKE '% '", name) : ""));
    }
    if (is_text(from.type) && to.type == ColumnType::kEnum) {
      std::vector<std::string> labels;
      for (const std::string& label : to.labels)
        labels.push_back(dialect_.literal({Value::Kind::kText, label}, from));
      return !has_row(fmt::format("{0} IS NOT NULL AND {0} NOT IN ({1})", name, fmt::join(labels, ",")));
    }
    const bool is_scaled = from.type == ColumnType::kDecimal || is_date_or_time(from.type);
    if (is_scaled && from.type == to.type && (from.scale || from.type != ColumnType::kDecimal) &&
        to.scale.value_or(0) >= from.scale.value_or(0))
      return true;
    return !has_row(name + " IS NOT NULL");
  }

  // A target whose key is not the source's has been given it on purpose.
  [[nodiscard]] bool keeps_key() const {
    const std::vector<std::size_t> key = old_.primary_key();
    const auto was_in_key = [&](const ColumnChange& changed) {
      return changed.present != nullptr && std::ranges::count(key, changed.present - old_.columns.data()) > 0;
    };
    return std::ranges::all_of(columns_,
                               [&](const ColumnChange& changed) {
                                 return (changed.role == ColumnRole::kKey) == was_in_key(changed);
                               }) &&
           key.size() == wanted_.primary_key().size();
  }

  [[nodiscard]] bool has_nested_names() const {
    const auto is_nested = [&](const Column& column) {
      for (std::size_t dot = 0; (dot = column.name.find('.', dot + 1)) != std::string::npos;) {
        const std::string_view stem = std::string_view(column.name).substr(0, dot);
        if (old_.find_column(stem) || wanted_.find_column(stem)) return true;
      }
      return false;
    };
    return dialect_.kind().nests_by_dots &&
           (std::ranges::any_of(old_.columns, is_nested) || std::ranges::any_of(wanted_.columns, is_nested));
  }

  // Without the source to read from, the target converts the values as well as it can.
  [[nodiscard]] bool is_carried(const ColumnChange& changed) const {
    return changed.present != nullptr && (!changed.is_lost || !config_.has_source);
  }

  [[nodiscard]] std::string fill_of(const ColumnChange& changed) const {
    const Fill fill(*changed.wanted);
    if (!fill.value || (changed.is_lost && config_.has_source)) return "NULL";
    const Column target = dialect_.shape_of(*changed.wanted, changed.role);
    Buffer scratch;
    return dialect_.literal(dialect_.stored(fill.value->plan(), fill.value->cell(), target, scratch), target);
  }

  bool alter_in_place() {
    for (const std::string& name : dropped_) alter("DROP COLUMN " + dialect_.quote(name));
    for (const ColumnChange& changed : columns_) {
      if (changed.present != nullptr && !is_carried(changed))
        alter("DROP COLUMN " + dialect_.quote(changed.present->name));
    }
    // Renaming takes two rounds, since columns can swap names.
    for (const bool is_first_round : {true, false}) {
      for (const ColumnChange& changed : columns_) {
        if (!is_carried(changed) || changed.before->name == changed.wanted->name) continue;
        Column between = *changed.wanted;
        between.name = fmt::format("rowcast_renamed_{}", &changed - columns_.data());
        const auto clause = is_first_round
                                ? dialect_.rename_column(changed.present->name, between, changed.role)
                                : dialect_.rename_column(between.name, *changed.wanted, changed.role);
        if (!clause) return false;
        alter(*clause);
      }
    }
    for (const ColumnChange& changed : columns_) {
      if (!is_carried(changed)) {
        if (changed.before == nullptr && is_there_already(*changed.wanted)) continue;
        for (std::string& text : dialect_.add_column(old_.name, *changed.wanted, fill_of(changed)))
          add(std::move(text));
      } else if (dialect_.column_type(*changed.before, changed.role) !=
                 dialect_.column_type(*changed.wanted, changed.role)) {
        const auto clause = dialect_.retype_column(*changed.wanted, changed.role);
        if (!clause) return false;
        alter(*clause);
        if (DdlStep& step = result_.steps.back(); changed.is_lost)
          std::tie(step.before.emplace_back(), step.after) = dialect_.leniency();
      }
    }
    return true;
  }

  // Someone has added it to the target ahead of the source.
  [[nodiscard]] bool is_there_already(const Column& column) const {
    const auto found = old_.find_column_in_any_case(dialect_.column_name(column.name));
    return found && std::ranges::count(dropped_, old_.columns[*found].name) == 0 &&
           std::ranges::count(columns_, &old_.columns[*found], &ColumnChange::present) == 0;
  }

  void rebuild() {
    const TableName next{old_.name.database, "rowcast_rebuilt"};
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const ColumnChange& changed : columns_) {
      const std::string value =
          is_carried(changed) ? dialect_.quote(changed.present->name) : fill_of(changed);
      if (value == "NULL" && (!names.empty() || &changed != &columns_.back())) continue;
      names.push_back(dialect_.quote(dialect_.column_name(changed.wanted->name)));
      values.push_back(dialect_.converted(value, *changed.wanted, changed.role) +
                       fmt::format(" AS rowcast_{}", names.size()));
    }
    for (const std::string_view own : dialect_.kind().own_columns) {
      names.emplace_back(own);
      values.emplace_back(own);
    }
    const auto [lenient, strict] = dialect_.leniency();
    result_.steps.push_back({"DROP TABLE IF EXISTS " + dialect_.qualified(next), next});
    result_.steps.push_back({dialect_.create_table(next, wanted_), next});
    result_.steps.push_back(
        {.text = fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}", dialect_.qualified(next),
                             fmt::join(names, ", "), fmt::join(values, ", "), table_),
         .target_name = next,
         .before = {dialect_.delete_all(next), lenient},
         .after = strict});
    add("DROP TABLE " + table_);
    for (std::string& text : dialect_.rename_table(next, old_.name))
      result_.steps.push_back({std::move(text), next});
  }

  Dialect& dialect_;
  const CopyConfig& config_;
  const Table& old_;
  HiddenKey hidden_key_;
  Table earlier_;
  Table wanted_;
  std::string table_;
  bool may_delete_rows_;
  std::vector<ColumnChange> columns_;
  std::vector<std::string> dropped_;
  bool keeps_prefixes_ = true;
  Alteration result_;
};

}  // namespace

Alteration plan_alteration(Dialect& dialect, const CopyConfig& config, const TargetTable& target,
                           const DdlChange& change, std::string_view sql) {
  return Planner(dialect, config, target, change, sql).plan();
}

}  // namespace rowcast::sql
