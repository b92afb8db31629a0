#include "table_planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr const char* kColumnLeftOut = "it needs a column that is excluded or hashed";

std::uint64_t count_in(const std::optional<std::string>& cell) {
  return parse_integer<std::uint64_t>(cell.value_or("")).value_or(0);
}

// MariaDB lets a virtual column read the clock, which a stored one must not.
bool is_volatile(const ExpressionNode& node) {
  constexpr std::string_view kVolatile[] = {"now",  "current_timestamp", "utc_timestamp", "curdate",
                                            "rand", "unix_timestamp",    "uuid"};
  return (node.kind == ExpressionNode::Kind::kCall && std::ranges::count(kVolatile, node.text) > 0) ||
         std::ranges::any_of(node.operands, is_volatile);
}

Expression clock_for(const Column& column, const ServerVersion& server) {
  const int scale = column.scale.value_or(0);
  return parse_expression(scale == 0 ? "now()" : fmt::format("now({})", scale), server);
}

// MariaDB's JSON is text with this check, which is a part of the type in the copy.
bool is_part_of_json_type(const CheckConstraint& check, const Table& table) {
  const std::optional<ExpressionNode>& tree = check.condition.tree;
  if (!tree || tree->text != "json_valid" || tree->operands.size() != 1) return false;
  const auto column = table.find_column(tree->operands[0].text);
  return column && table.columns[*column].type == ColumnType::kJson;
}

}  // namespace

TablePlanner::TablePlanner(PlanningContext& context, const SourceTable& source,
                           std::shared_ptr<const sql::TargetTable> target)
    : context_(context),
      source_(source),
      target_(std::move(target)),
      table_(context.dialect.qualified(target_->shape.name)),
      rules_{.name = context.names.take(target_->shape.name, "", ""), .target = &target_->shape} {
  pair_columns();
  add_column_rules();
  for (const Key& key : source.table.keys) {
    if (key.kind == KeyKind::kIndex) {
      add_index(key);
    } else {
      add_unique_key(key);
    }
  }
  for (const CheckConstraint& check : source.extras.checks) add_check(check);
  if (source.extras.is_partitioned) omit("the partitioning");
  if (source.table.system_versioned) omit("the system versioning");
  if (!source.table.period_columns.empty()) omit("the application-time period");
}

void TablePlanner::omit(std::string subject, std::string reason) {
  context_.omissions.push_back({source().name, std::move(subject), std::move(reason)});
}

std::string TablePlanner::untranslated(const Expression& expression) const {
  const bool lacks_column = std::ranges::any_of(expression.columns, [&](const std::string& name) {
    return source().find_column_in_any_case(name) && sql::find_plain_column(columns_, name) == nullptr;
  });
  return lacks_column ? kColumnLeftOut : expression.text + " does not translate";
}

// The count also proves that the target understands the rule's expression.
bool TablePlanner::has_none(const std::string& subject, const std::string& from, std::string_view what) {
  try {
    const std::uint64_t count = count_in(context_.dialect.query("SELECT count(*) FROM " + from).at(0).at(0));
    if (count > 0) omit(subject, fmt::format("{}: {}", what, count));
    return count == 0;
  } catch (const sql::TargetRefused& refusal) {
    omit(subject, fmt::format("it does not translate, for the target says: {}", refusal.what()));
    return false;
  }
}

void TablePlanner::pair_columns() {
  using enum sql::CopiedColumn::Form;
  for (const Column& column : source().columns) {
    const auto [form, target, mask] =
        sql::copied_column(context_.config, context_.dialect, source().name, column, target_->shape);
    const std::string subject = "the column " + quote_identifier(column.name);
    if (form == kExcluded) omit(subject, "exclude_columns hides it");
    if (form == kMissing) omit(subject, "the copy lacks it");
    if (form == kHashed) omit(subject, "the copy has only hashes of its values");
    if (mask != nullptr) omit(subject, "it has the mask " + mask->name());
    if (target != nullptr && mask == nullptr) columns_.push_back({&column, target, form == kHashed});
  }
}

// One scan serves all columns.
std::vector<std::uint64_t> TablePlanner::count_nulls() {
  std::vector<std::string> counts;
  for (const sql::ColumnPair& column : columns_) {
    const bool may_break = !column.source->nullable && column.target->nullable;
    counts.push_back(
        may_break ? fmt::format("count(*) - count({})", context_.dialect.quote(column.target->name)) : "0");
  }
  std::vector<std::uint64_t> nulls(columns_.size());
  if (std::ranges::count(counts, "0") == std::ssize(counts)) return nulls;
  const sql::Rows rows =
      context_.dialect.query(fmt::format("SELECT {} FROM {}", fmt::join(counts, ", "), table_));
  std::ranges::transform(rows.at(0), nulls.begin(), count_in);
  return nulls;
}

void TablePlanner::add_column_rules() {
  const std::vector<std::uint64_t> nulls = count_nulls();
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const sql::ColumnPair& column = columns_[i];
    const Column& source = *column.source;
    sql::ColumnRule& rule = rules_.columns.emplace_back(
        sql::ColumnRule{.column = column,
                        .name = context_.names.take(target_->shape.name, source.name, ""),
                        .is_required = !source.nullable && nulls[i] == 0});
    if (nulls[i] > 0) {
      omit("the NOT NULL of " + quote_identifier(source.name),
           fmt::format("rows with a value that is NULL in the copy, such as a zero date: {}", nulls[i]));
    }
    if (column.is_hashed) continue;
    if (source.auto_increment) add_counter(rule);
    if (source.generated) {
      add_generation(rule);
    } else {
      add_default(rule);
    }
    if (source.on_update) {
      const Expression clock = clock_for(source, context_.server);
      rule.on_update = context_.writer.value(clock, Use::kDefault, column, columns_).value_or("");
    }
    if (source.type == ColumnType::kEnum) add_labels(column);
  }
}

void TablePlanner::add_counter(sql::ColumnRule& rule) {
  const std::uint64_t next_id = source_.extras.next_id.value_or(1);
  const std::string obstacle = context_.writer.obstacle_to_ids(target_->shape, *rule.column.target, next_id);
  if (obstacle.empty()) {
    rule.next_id = next_id;
  } else {
    omit("the AUTO_INCREMENT of " + quote_identifier(rule.column.source->name), obstacle);
  }
}

void TablePlanner::add_default(sql::ColumnRule& rule) {
  const Column& source = *rule.column.source;
  const std::string subject = "the default of " + quote_identifier(source.name);
  // An ENUM that is NOT NULL defaults to its first label.
  const bool is_implied = source.default_kind == DefaultKind::kNone && source.type == ColumnType::kEnum &&
                          !source.nullable && !context_.writer.traits().has_labels;
  if (source.default_kind == DefaultKind::kLiteral || is_implied) {
    rule.constant_default = context_.writer.constant_default(rule.column).value_or("");
    if (rule.constant_default.empty())
      omit(subject, "the target has no value " + quote_string(source.default_text));
  }
  if (source.default_kind != DefaultKind::kExpression &&
      source.default_kind != DefaultKind::kCurrentTimestamp)
    return;
  const Expression expression = source.default_kind == DefaultKind::kExpression
                                    ? parse_expression(source.default_text, context_.server)
                                    : clock_for(source, context_.server);
  const std::optional<std::string> value =
      context_.writer.value(expression, Use::kDefault, rule.column, columns_);
  if (!value) return omit(subject, untranslated(expression));
  if (has_none(subject, fmt::format("{} WHERE 1 = 0 AND ({}) IS NULL", table_, *value), ""))
    rule.computed_default = *value;
}

// An application cannot know that it has to give a value to a column that stays a plain one.
void TablePlanner::add_generation(sql::ColumnRule& rule) {
  const bool is_required = std::exchange(rule.is_required, false);
  const auto found = source_.extras.generations.find(rule.column.source->name);
  if (found == source_.extras.generations.end()) return;
  const Expression& expression = found->second;
  const std::string subject = "the expression of " + quote_identifier(found->first);
  const auto index = rule.column.target - target_->shape.columns.data();
  if (std::ranges::count(target_->shape.primary_key(), index) > 0 && !context_.writer.traits().generates_keys)
    return omit(subject, "the target generates no column of a primary key");
  const std::optional<std::string> value =
      context_.writer.value(expression, Use::kGeneration, rule.column, columns_);
  if (!value || (expression.tree && is_volatile(*expression.tree)))
    return omit(subject, untranslated(expression));
  if (!has_none(subject,
                fmt::format("{} AS {} WHERE {}", table_, sql::ConstraintWriter::kRowAlias,
                            context_.writer.differs_from(*rule.column.target, *value)),
                "rows for which the target computes another value"))
    return;
  rule.generation = *value;
  rule.is_required = is_required;
}

void TablePlanner::add_labels(const sql::ColumnPair& column) {
  if (context_.writer.traits().has_labels) return;
  const std::string subject = "the labels of " + quote_identifier(column.source->name);
  if (!column.source->unconfirmed_labels.empty())
    return omit(subject, "the source shows a '?' for a character of one");
  std::vector<std::string> labels;
  for (const std::string& label : column.source->labels)
    labels.push_back(context_.dialect.literal({sql::Value::Kind::kText, label}));
  keep_if_obeyed(
      {context_.names.take(target_->shape.name, column.source->name, "_labels"), subject,
       fmt::format("{} IN ({})", context_.dialect.quote(column.target->name), fmt::join(labels, ", "))});
}

void TablePlanner::add_check(const CheckConstraint& check) {
  if (is_part_of_json_type(check, source())) return;
  const std::string name = context_.names.take(target_->shape.name, check.name, "_check");
  const std::string subject = "the check " + quote_identifier(check.name);
  const std::optional<std::string> condition = context_.writer.condition(check.condition, columns_);
  if (!condition) return omit(subject, untranslated(check.condition));
  keep_if_obeyed({name, subject, *condition});
}

void TablePlanner::keep_if_obeyed(sql::CheckRule check) {
  if (has_none(check.subject, fmt::format("{} WHERE NOT ({})", table_, check.condition),
               "rows that break it"))
    rules_.checks.push_back(std::move(check));
}

std::optional<std::vector<sql::ColumnPair>> TablePlanner::find_columns(
    const std::vector<std::string>& names) const {
  std::vector<sql::ColumnPair> found;
  for (const std::string& name : names) {
    const auto index = source().find_column_in_any_case(name);
    const auto column =
        std::ranges::find(columns_, index ? &source().columns[*index] : nullptr, &sql::ColumnPair::source);
    if (column == columns_.end()) return std::nullopt;
    found.push_back(*column);
  }
  return found;
}

void TablePlanner::mark(const std::vector<sql::ColumnPair>& columns, bool sql::ColumnRule::*flag) {
  for (sql::ColumnRule& rule : rules_.columns)
    rule.*flag |= std::ranges::count(columns, rule.column.source, &sql::ColumnPair::source) > 0;
}

bool TablePlanner::has_unique_key_on(std::vector<std::string> columns) const {
  std::vector<std::string> primary;
  for (const std::size_t index : target_->shape.primary_key())
    primary.push_back(target_->shape.columns[index].name);
  return std::ranges::is_permutation(columns, primary) ||
         std::ranges::any_of(rules_.unique_keys, [&](const sql::UniqueRule& key) {
           return key.has_whole_columns() && std::ranges::is_permutation(columns, key.columns());
         });
}

// A copy has these indexes already, unless it is an old one or was made without them.
void TablePlanner::add_index(const Key& key) {
  const std::string subject = fmt::format("the {}index {}",
                                          key.type == IndexType::kFullText  ? "full-text "
                                          : key.type == IndexType::kSpatial ? "spatial "
                                          : key.type == IndexType::kOrdered ? ""
                                                                            : "vector ",
                                          quote_identifier(key.name));
  if (key.expressions > 0) omit("the expressions of " + subject);
  auto statements = context_.writer.missing_index(source(), key, target_->shape, columns_);
  if (!statements) return omit(subject);
  if (statements->empty()) return;
  if (!context_.config.copies_indexes) return omit(subject, "sql_indexes is false");
  index_steps_.push_back({subject, std::move(*statements)});
}

void TablePlanner::add_unique_key(const Key& key) {
  sql::UniqueRule rule{.name = context_.names.take(target_->shape.name, key.name, "_key"),
                       .source_name = key.name};
  const std::string subject = sql::subject_of(rule);
  const auto columns = find_columns(key.columns);
  if (!columns) return omit(subject, kColumnLeftOut);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < columns->size(); ++i) {
    const sql::ColumnPair& column = (*columns)[i];
    rule.parts.push_back({column, key.prefixes.empty() || column.is_hashed ? 0 : key.prefixes[i]});
    values.push_back(context_.writer.in_unique_key(rule.parts.back()));
  }
  if (const auto found = source_.extras.key_parts.find(key.name); found != source_.extras.key_parts.end()) {
    for (const Expression& expression : found->second) {
      const std::optional<std::string> value = context_.writer.key_expression(expression, columns_);
      if (!value) return omit(subject, untranslated(expression));
      rule.expressions.push_back(*value);
      values.push_back(*value);
    }
  }
  // The copy's own primary key may tell letter cases apart.
  if (rule.has_whole_columns() && !rule.ignores_case() && has_unique_key_on(rule.columns())) return;
  if (!has_none(
          subject,
          fmt::format(
              "(SELECT 1 AS one FROM {} WHERE ({}) IS NOT NULL GROUP BY {} HAVING count(*) > 1) AS twice",
              table_, fmt::join(values, ") IS NOT NULL AND ("), fmt::join(values, ", ")),
          "values that several rows have")) {
    if (rule.has_whole_columns() && has_unique_key_on(rule.columns()))
      mark(*columns, &sql::ColumnRule::keeps_case);
    return;
  }
  mark(*columns, &sql::ColumnRule::is_in_key);
  rules_.unique_keys.push_back(std::move(rule));
}

void TablePlanner::add_foreign_key(const ForeignKey& key, TablePlanner* parent) {
  const std::string subject = sql::subject_of(key);
  sql::ForeignKeyRule rule{.name = context_.names.take(target_->shape.name, key.name, "_fkey"),
                           .source = &key};
  if (parent == nullptr)
    return omit(subject, fmt::format("its parent {} is not in the copy", key.parent.quoted()));
  const auto columns = find_columns(key.columns);
  const auto parent_columns = parent->find_columns(key.parent_columns);
  if (!columns || !parent_columns ||
      !std::ranges::equal(*columns, *parent_columns, {}, &sql::ColumnPair::is_hashed,
                          &sql::ColumnPair::is_hashed))
    return omit(subject, kColumnLeftOut);
  rule.parent = parent->target_->shape.name;
  std::vector<std::string> parent_values;
  std::vector<std::string> matches;
  std::vector<std::string> orphan_tests = {"rowcast_0 IS NULL"};
  for (std::size_t i = 0; i < columns->size(); ++i) {
    rule.columns.push_back((*columns)[i].target->name);
    rule.parent_columns.push_back((*parent_columns)[i].target->name);
    parent_values.push_back(
        fmt::format("{} AS rowcast_{}", context_.writer.in_foreign_key((*parent_columns)[i]), i));
    matches.push_back(fmt::format("rowcast_{} = {}", i, context_.writer.in_foreign_key((*columns)[i])));
    orphan_tests.push_back(context_.dialect.quote(rule.columns.back()) + " IS NOT NULL");
  }
  if (!context_.writer.traits().refers_to_any_index && !parent->has_unique_key_on(rule.parent_columns))
    return omit(subject, fmt::format("the copy of {} has no unique key on the columns that it refers to",
                                     key.parent.quoted()));
  if (!has_none(subject,
                fmt::format("{} LEFT JOIN (SELECT DISTINCT {} FROM {}) AS rowcast_parent ON {} WHERE {}",
                            table_, fmt::join(parent_values, ", "), parent->table_,
                            fmt::join(matches, " AND "), fmt::join(orphan_tests, " AND ")),
                std::ranges::any_of(*columns, &sql::ColumnPair::ignores_case)
                    ? "rows without a parent, as the target compares text"
                    : "rows without a parent"))
    return;
  mark(*columns, &sql::ColumnRule::is_in_key);
  parent->mark(*parent_columns, &sql::ColumnRule::is_in_key);
  rules_.foreign_keys.push_back(std::move(rule));
}

}  // namespace rowcast
