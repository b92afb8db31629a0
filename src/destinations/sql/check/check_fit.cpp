#include "check_fit.h"

#include <fmt/format.h>

#include <set>

#include "../indexes/index_editor.h"
#include "../types/folding.h"
#include "../types/type_chooser.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/mysql/source.h"

namespace rowcast::sql {
namespace {

// Lists some of the things of which one sentence is true.
class GroupedWarnings {
 public:
  void add(const std::string& sentence, std::string thing) { things_[sentence].push_back(std::move(thing)); }

  void report(const std::string& subject, const std::string& fix, Findings& findings) const {
    constexpr std::size_t kMostListed = 10;
    for (const auto& [sentence, things] : things_) {
      const std::span listed = std::span(things).first(std::min(things.size(), kMostListed));
      findings.add(
          Grade::kWarning, subject,
          fmt::format(
              "{}: {}{}.", sentence, fmt::join(listed, ", "),
              things.size() > kMostListed ? fmt::format(" and {} more", things.size() - kMostListed) : ""),
          fix);
    }
  }

 private:
  std::map<std::string, std::vector<std::string>> things_;
};

class FitCheck {
 public:
  FitCheck(const CopyConfig& config, TargetSession& session, Findings& findings)
      : config_(config),
        session_(session),
        findings_(findings),
        chooser_(config, session),
        editor_(session.idle().make_index_editor()) {}

  void look_at(const Table& table) {
    for (const Column& column : table.columns) {
      findings_.attempt("types", [&] { chooser_.check_rule(table, column); });
      for (const TypeRule& rule : config_.type_rules.all()) {
        if (rule.matches(table.name, column)) used_rules_.insert(&rule);
      }
      has_extras_ |= !column.comment.empty();
    }
    has_extras_ |= !table.comment.empty() || (config_.copies_indexes && table.keys.size() > 1);
    for (const ForeignKey& key : table.foreign_keys) look_at_join(table, key);
    for (const Key& key : table.keys) look_at_index(table, key);
  }

  void report() const {
    for (const TypeRule& rule : config_.type_rules.all()) {
      if (!rule.source_type && !used_rules_.contains(&rule)) {
        findings_.add(Grade::kWarning, "types",
                      fmt::format("\"{}\" in sql_types names no captured column.", rule.text),
                      "Correct the rule, or remove it.");
      }
    }
    joins_.report("joins", "Compare the two columns in one spelling, for example with lower() on both sides.",
                  findings_);
    indexes_.report("indexes", "Add an index of the target's own kind if queries need one.", findings_);
    if (const std::string shortfall = editor_->shortfall(); has_extras_ && !shortfall.empty())
      findings_.pass("indexes", fmt::format("{} {}.", session_.kind().title, shortfall));
  }

 private:
  void look_at_join(const Table& table, const ForeignKey& key) {
    for (const Column& column : table.columns) {
      if (std::ranges::count(key.columns, column.name) == 0 || !config_.captures(key.parent)) continue;
      std::string shortfall = session_.dialect().types().join_shortfall(column, session_.idle());
      if (shortfall.empty() && Folding(column).ignores_case &&
          config_.type_rules.find(table.name, column) != nullptr)
        shortfall = "compares as the type in sql_types does";
      if (shortfall.empty()) continue;
      joins_.add(
          fmt::format(
              "{} {}, so a join along these foreign keys under {} can give fewer rows than at the source",
              session_.kind().title, shortfall, column.collation),
          fmt::format("{}.{}", table.name.quoted(), quote_identifier(column.name)));
    }
  }

  void look_at_index(const Table& table, const Key& key) {
    if (!config_.copies_indexes || (key.type == IndexType::kOrdered && key.expressions == 0)) return;
    SourceIndex index{.type = key.type};
    for (const std::size_t place : table.columns_of(key))
      index.parts.push_back({&table.columns[place], &table.columns[place]});
    if (key.expressions == 0 && !editor_->definitions(index).empty()) return;
    indexes_.add(fmt::format("These full-text, spatial, vector or expression indexes are not built in {}",
                             session_.kind().title),
                 fmt::format("{} of {}", quote_identifier(key.name), table.name.quoted()));
  }

  const CopyConfig& config_;
  TargetSession& session_;
  Findings& findings_;
  TypeChooser chooser_;
  std::unique_ptr<IndexEditor> editor_;
  std::set<const TypeRule*> used_rules_;
  GroupedWarnings joins_;
  GroupedWarnings indexes_;
  bool has_extras_ = false;
};

}  // namespace

void check_fit(const CopyConfig& config, const std::vector<Endpoint>& sources, Findings& findings) {
  // Opening a file would make it, and the answers do not depend on its contents.
  Url url = config.url;
  if (url.dialect->is_file) url.database = url.dialect->scratch_database;
  TargetSession session(url);
  FitCheck check(config, session, findings);
  Source source(sources, false);
  source.connect(nullptr);
  Catalogue catalogue(source.sql());
  for (const TableName& name : catalogue.table_names()) {
    if (const std::optional<Table> table = config.captures(name) ? catalogue.table(name) : std::nullopt)
      check.look_at(*table);
  }
  check.report();
}

}  // namespace rowcast::sql
