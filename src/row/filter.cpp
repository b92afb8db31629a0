#include "rowcast/row/filter.h"

#include <algorithm>
#include <set>

#include "filter_rule.h"
#include "rowcast/binlog/position.h"
#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

using Kind = FilterRule::Kind;

constexpr std::size_t kKeptTextBytes = std::size_t{64} * 1024;

bool applies(const FilterRule& rule, const TableName& name) {
  return rule.database.matches(name.database) && rule.table.matches(name.table);
}

// Amazon RDS writes to these all the time.
bool is_health_check(const TableName& name) {
  return name.database == "mysql" &&
         (name.table == "ha_health_check" || name.table.starts_with("rds_heartbeat"));
}

bool is_blacklisted(const std::vector<FilterRule>& rules, const TableName& name) {
  return is_health_check(name) || std::ranges::any_of(rules, [&name](const FilterRule& rule) {
           if (rule.kind != Kind::kBlacklist || rule.test) return false;
           return (!name.table.empty() || rule.table.is_anything()) && applies(rule, name);
         });
}

// Where the binlog and the schema give none, columns are numbered.
struct BoundRule {
  std::size_t column;
  ColumnTest test;
  bool includes;
};

class BoundRules : public RowFilter {
 public:
  BoundRules(std::vector<BoundRule> rules, bool otherwise)
      : rules_(std::move(rules)), otherwise_(otherwise) {}

  bool includes(const RowMap& row) override {
    if (const std::optional<bool> outcome = test(row)) return *outcome;
    throw Undeliverable(
        "The filter tests the column {} of {}, which a row image lacks. Set binlog_row_image=FULL on the "
        "server and reconnect its writers, or test a column of the primary key.",
        quote_identifier(row.plan->table->columns[lacked_column_].name), row.plan->table->name.quoted());
  }

  [[nodiscard]] bool tests_any_of(std::span<const Cell> image) const override {
    return std::ranges::any_of(
        rules_, [&](const BoundRule& rule) { return image[rule.column].state != Cell::State::kAbsent; });
  }

  std::optional<bool> test(const RowMap& row) override {
    // The rules that could not be tested, by what they would say. They matter only if that differs from the
    // outcome.
    const BoundRule* untested[2] = {};
    bool outcome = otherwise_;
    for (auto rule = rules_.rbegin(); rule != rules_.rend(); ++rule) {
      const Cell& cell = data_cell(row, rule->column);
      if (cell.state == Cell::State::kAbsent && !rule->test.value.is_anything()) {
        untested[rule->includes ? 1 : 0] = &*rule;
      } else if (matches(*rule, row, cell)) {
        outcome = rule->includes;
        break;
      }
    }
    const BoundRule* const deciding = untested[outcome ? 0 : 1];
    if (deciding == nullptr) return outcome;
    lacked_column_ = deciding->column;
    return std::nullopt;
  }

 private:
  bool matches(const BoundRule& rule, const RowMap& row, const Cell& cell) {
    if (cell.state == Cell::State::kNull) return rule.test.matches_null;
    if (rule.test.value.is_anything()) return true;
    text_.reset(kKeptTextBytes);
    append_value_text(row.plan->columns[rule.column], cell, text_);
    return rule.test.value.matches(text_.text());
  }

  std::vector<BoundRule> rules_;
  bool otherwise_;
  std::size_t lacked_column_ = 0;  // For lack of it, the last test gave no answer.
  Buffer text_;
};

class OnlyInserts : public RowFilter {
 public:
  bool includes(const RowMap& row) override { return row.kind == RowKind::kInsert; }
};

}  // namespace

// What the rules say about one table.
struct Filter::Verdict {
  bool included = true;
  std::vector<const FilterRule*> column_rules;  // Those that no later table rule overrides.

  [[nodiscard]] bool lets_rows_pass() const {
    return included ||
           std::ranges::any_of(column_rules, [](const auto* rule) { return rule->kind == Kind::kInclude; });
  }
};

Filter::Filter(std::string_view rules)
    : rules_(std::make_shared<const std::vector<FilterRule>>(parse_filter_rules(rules))) {}

bool Filter::needs_naming(std::string_view database) const {
  return !admits_server_databases_ && is_server_database(database);
}

Filter::Verdict Filter::judge(const TableName& name) const {
  if (is_blacklisted(*rules_, name)) return {false, {}};
  const bool must_be_named = needs_naming(name.database);
  Verdict verdict{!must_be_named, {}};
  for (const FilterRule& rule : *rules_) {
    if (!applies(rule, name)) continue;
    if (must_be_named && rule.kind == Kind::kInclude && rule.database.text() != name.database) continue;
    if (rule.test) {
      verdict.column_rules.push_back(&rule);
    } else {
      verdict = {rule.kind == Kind::kInclude, {}};
    }
  }
  return verdict;
}

bool Filter::includes(const TableName& name) const {
  return !is_state_database(name.database) && admits_(name) && judge(name).included;
}

bool Filter::may_include_rows(const TableName& name) const {
  if (is_state_database(name.database)) return name.table == "bootstrap" && passes_requests_;
  return admits_(name) && judge(name).lets_rows_pass();
}

bool Filter::may_copy(const TableName& name) const {
  return !is_state_database(name.database) && may_include_rows(name);
}

bool Filter::blacklists(const TableName& name) const {
  return !is_state_database(name.database) && is_blacklisted(*rules_, name);
}

bool Filter::withholds(const TableName& name) const {
  return is_server_database(name.database) && !may_include_rows(name);
}

bool Filter::may_include_database(const std::string& database) const {
  if (is_state_database(database) || !admits_({database, ""})) return false;
  const bool must_be_named = needs_naming(database);
  bool may_include = !must_be_named;
  for (const FilterRule& rule : *rules_) {
    if (!rule.database.matches(database)) continue;
    if (rule.kind == Kind::kInclude) {
      may_include |= !must_be_named || rule.database.text() == database;
    } else if (rule.table.is_anything() && !rule.test) {
      if (rule.kind == Kind::kBlacklist) return false;
      may_include = false;
    }
  }
  return may_include;
}

void Filter::require_lower_case_names() const {
  for (const FilterRule& rule : *rules_) {
    for (const Pattern* pattern : {&rule.database, &rule.table}) {
      const std::string name = pattern->text().value_or("");
      if (fold_case(name) == name || name.find_first_of("\\[(|") != std::string::npos) continue;
      throw Error(
          "The filter names {}, but the server has lower_case_table_names=1, so that rule would match "
          "nothing. "
          "Write {}.",
          name, fold_case(name));
    }
  }
}

std::vector<std::string> Filter::named_databases() const {
  std::set<std::string> names(named_elsewhere_.begin(), named_elsewhere_.end());
  for (const FilterRule& rule : *rules_) {
    const std::optional<std::string>& name = rule.database.text();
    if (rule.kind == Kind::kInclude && name) names.insert(*name);
  }
  std::erase_if(names, [&](const std::string& name) { return !may_include_database(name); });
  return {names.begin(), names.end()};
}

bool lacks_column_names(const Table& table) {
  return !table.columns.empty() && table.columns.front().name == "@1";
}

void fail_without_column_names(const TableName& table) {
  throw Undeliverable(
      "The names of the columns of {} are unknown, so those that the options hide or test cannot be found. "
      "Give its definition in --schema_file, or leave the table out with the filter.",
      table.quoted());
}

bool Filter::has_column_rules() const {
  return std::ranges::any_of(*rules_, [](const FilterRule& rule) { return rule.test.has_value(); });
}

bool Filter::hides_rows_of(const TableName& name, const Table* table) const {
  const Verdict verdict = judge(name);
  return std::ranges::any_of(verdict.column_rules, [&](const FilterRule* rule) {
    return (rule->kind == Kind::kInclude) != verdict.included &&
           (table == nullptr || table->find_column_in_any_case(rule->test->column));
  });
}

std::string Filter::column_rules_of(const TableName& name) const {
  if (!hides_rows_of(name, nullptr)) return "";
  const Verdict verdict = judge(name);
  std::string text = verdict.included ? "+" : "-";
  for (const FilterRule* rule : verdict.column_rules) {
    if (!rule->test) continue;
    const Pattern& value = rule->test->value;
    text += rule->kind == Kind::kInclude ? '+' : '-';
    text += quote_identifier(fold_case(rule->test->column)) + quote_string(value.regex_source());
    if (const std::optional<std::string>& exact = value.text()) text += '=' + quote_string(*exact);
  }
  return text;
}

bool Filter::tests_column(const Table& table, std::size_t column) const {
  return std::ranges::any_of(judge(table.name).column_rules, [&](const FilterRule* rule) {
    return table.find_column_in_any_case(rule->test->column) == column;
  });
}

std::unique_ptr<RowFilter> Filter::compile(const Plan& plan) const {
  const Table& table = *plan.table;
  if (is_state_database(table.name.database)) return std::make_unique<OnlyInserts>();
  Verdict verdict = judge(table.name);
  if (!verdict.lets_rows_pass()) {
    verdict = {};
    for (const FilterRule& rule : *rules_) {
      if (rule.test && applies(rule, table.name)) verdict.column_rules.push_back(&rule);
    }
  }
  std::vector<BoundRule> bound;
  for (const FilterRule* rule : verdict.column_rules) {
    if (const auto column = table.find_column_in_any_case(rule->test->column))
      bound.push_back({*column, *rule->test, rule->kind == Kind::kInclude});
  }
  // A rule that names a column by its number shows that the user has seen to it.
  if (lacks_column_names(table) && bound.empty() && hides_rows_of(table.name, nullptr))
    fail_without_column_names(table.name);
  if (verdict.included && std::ranges::all_of(bound, &BoundRule::includes)) return nullptr;
  return std::make_unique<BoundRules>(std::move(bound), verdict.included);
}

}  // namespace rowcast
