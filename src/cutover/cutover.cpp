#include "rowcast/cutover/cutover.h"

#include <fmt/format.h>

#include <filesystem>
#include <thread>

#include "change_watch.h"
#include "cutover_plan.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/cutover_record.h"
#include "rowcast/destinations/sql/sql_producer.h"
#include "rowcast/io/failpoint.h"
#include "rowcast/state/checkpoint.h"

namespace rowcast {
namespace {

// Opening a file would make it.
const sql::CopyConfig& existing_copy(const sql::CopyConfig& config) {
  std::error_code ignored;
  if (config.url.dialect->is_file && !std::filesystem::exists(config.url.database, ignored))
    throw Error("There is no copy in {}. Give the daemon's sql_url.", config.url.shown());
  return config;
}

std::string place_text(const TableName& place) {
  return place.table.empty() ? place.database : place.database + '.' + place.table;
}

// The source's definitions and the copy's, as they are when it is made.
class Cutover {
 public:
  Cutover(Source& source, const CutoverConfig& config, const PrintLine& print)
      : source_(source),
        config_(config.verify),
        state_database_(config.state_database),
        print_(print),
        copy_(existing_copy(config_.copy)) {
    if (checkpoint().empty()) {
      throw Error(
          "{} has no copy by the client_id \"{}\". Give the daemon's options, or make the copy first with "
          "--snapshot=initial.",
          config_.copy.url.shown(), config_.copy.client_id);
    }
    if (kind().constraint_writer != nullptr) writer_ = kind().constraint_writer(copy_.session().idle());
  }

  [[nodiscard]] std::string checkpoint() {
    return copy_.metadata().read(sql::checkpoint_entry(config_.copy.client_id));
  }
  [[nodiscard]] sql::CutoverStage stage() {
    return sql::cutover_stage(copy_.metadata(), config_.copy.client_id);
  }

  // The session that runs the steps must call it, since that is the one which a later run waits for.
  void await_earlier_run() {
    if (writer_) writer_->await_earlier_run();
  }

  // Throws Error for a copy that no application can use.
  void survey() {
    const auto is_copied = [&](const TableName& name) {
      return config_.filter.may_copy(name) && (name.database != state_database_ || copy_.find(name));
    };
    survey_ = survey_source(source_.schema_sql(), is_copied, omissions_);
    for (const SourceTable& source : survey_.tables) {
      if (const auto target = copy_.find(source.table.name); target && target->keep != sql::Keep::kCurrent) {
        throw Error(
            "The copy of {} keeps deleted rows or old versions, which an application would take for current "
            "ones and which would break its keys. Make a copy with sql_keep=current for the application.",
            source.table.name.quoted());
      }
    }
  }

  // A table that has never had a row may not be in the copy.
  void create_empty_tables() {
    for (const SourceTable& source : survey_.tables) {
      if (!copy_.find(source.table.name)) copy_.prepare(source.table);
    }
    copy_.commit({}).get();
  }

  void plan() {
    if (!writer_) return;
    for (const std::string& statement : writer_->traits().session_setup)
      copy_.session().idle().execute(statement);
    steps_ = plan_cutover(survey_, copy_, config_.copy, *writer_, omissions_);
  }

  void record(sql::CutoverStage stage) { copy_.commit({record_of(stage)}).get(); }

  void run_steps() {
    for (const PlannedStep& planned : steps_) {
      log::info("Adding {} to {}.", planned.step.subject, planned.table.quoted());
      try {
        for (const std::string& statement : in_transaction(planned.step)) {
          copy_.session().idle().execute(statement);
          failpoint("cutover-statement");
        }
      } catch (const sql::TargetRefused& refusal) {
        if (planned.step.need == sql::ConstraintStep::Need::kEssential) fail_at(planned, refusal);
        if (has_transaction(planned.step))
          copy_.session().idle().execute(std::string(kind().transactions.roll_back));
        omissions_.push_back(
            {planned.table, planned.step.subject, fmt::format("the target says: {}", refusal.what())});
      } catch (const Error& failure) {
        fail_at(planned, failure);
      }
    }
  }

  void print_script() {
    print_line("-- ", fmt::format("These statements make the copy in {} fit for an application.",
                                  config_.copy.url.shown()));
    print_line("-- ",
               "Unlike rowcast cutover, they neither catch it up nor verify it. Stop the daemon first.");
    if (writer_) {
      print_line("-- ", fmt::format("Run them with {}, which stops at an error.", writer_->traits().client));
      for (const std::string& statement : writer_->traits().session_setup) print_(statement + ";\n");
    }
    if (stage() != sql::CutoverStage::kDone) print_(record_of(sql::CutoverStage::kBegun).text + ";\n");
    for (const PlannedStep& planned : steps_) {
      print_line("\n-- ", fmt::format("{}: {}", place_text(planned.table), planned.step.subject));
      for (const std::string& statement : in_transaction(planned.step)) print_(statement + ";\n");
    }
    print_(fmt::format("\n{};\n\n", record_of(sql::CutoverStage::kDone).text));
    print_report("-- ");
  }

  void print_report(std::string_view margin) {
    if (!omissions_.empty()) print_line(margin, "Not carried over:");
    std::ranges::stable_sort(omissions_, {}, &Omission::place);
    for (const Omission& omission : omissions_) {
      print_line(margin, fmt::format("  {}: {}{}", place_text(omission.place), omission.subject,
                                     omission.reason.empty() ? "" : " (" + omission.reason + ')'));
    }
    if (!kind().cutover_note.empty()) print_line(margin, kind().cutover_note);
  }

  [[nodiscard]] std::size_t table_count() const { return survey_.tables.size(); }

 private:
  [[nodiscard]] const sql::DialectKind& kind() const { return *config_.copy.url.dialect; }

  // A name must not end a comment's line.
  void print_line(std::string_view margin, std::string_view text) const {
    print_(fmt::format("{}{}\n", margin, printable(text)));
  }

  sql::TargetStatement record_of(sql::CutoverStage stage) {
    std::vector<TableName> tables;
    for (const SourceTable& source : survey_.tables) tables.push_back(source.table.name);
    return sql::record_cutover(copy_.metadata(), config_.copy.client_id, stage, tables);
  }

  [[nodiscard]] bool has_transaction(const sql::ConstraintStep& step) const {
    return step.statements.size() > 1 && !kind().ddl_commits;
  }

  [[nodiscard]] std::vector<std::string> in_transaction(const sql::ConstraintStep& step) const {
    std::vector<std::string> statements = step.statements;
    if (!has_transaction(step)) return statements;
    statements.emplace(statements.begin(), kind().transactions.begin);
    statements.emplace_back(kind().transactions.commit);
    return statements;
  }

  [[noreturn]] void fail_at(const PlannedStep& planned, const std::exception& failure) const {
    const std::string_view cause = failure.what();
    const std::string_view needs = kind().cutover_needs;
    throw Error("Cannot add {} to {}: {}{} Remove the cause, and run rowcast cutover again.{}{}",
                planned.step.subject, planned.table.quoted(), cause, cause.ends_with('.') ? "" : ".",
                needs.empty() ? "" : " ", needs);
  }

  Source& source_;
  const VerifyConfig& config_;
  const std::string& state_database_;
  const PrintLine& print_;
  sql::Copy copy_;
  std::unique_ptr<sql::ConstraintWriter> writer_;  // It is null for a target without constraints.
  SourceSurvey survey_;
  Omissions omissions_;
  std::vector<PlannedStep> steps_;
};

std::string changes_since(const std::string& checkpoint, const StoppedDaemon& daemon,
                          const CutoverConfig& config) {
  ChangeWatch watch(checkpoint, config.verify.copy);
  daemon.replay(watch);
  return watch.changes();
}

void require_quiet(const std::string& checkpoint, const StoppedDaemon& daemon, const CutoverConfig& config) {
  if (const std::string changes = changes_since(checkpoint, daemon, config); !changes.empty()) {
    throw Error("The source still changes: {}. Stop whatever writes there, and run rowcast cutover again.",
                changes);
  }
}

// An application may have written to the copy, so it is neither caught up nor compared.
void complete_again(Cutover& cutover, const StoppedDaemon& daemon, const CutoverConfig& config,
                    const PrintLine& print) {
  if (const std::string changes = changes_since(cutover.checkpoint(), daemon, config); !changes.empty()) {
    throw Error(
        "The copy has been cut over, but the source has changed since: {}. The copy lacks those changes, and "
        "keeps what the application has written. Stop whatever writes to the source. rowcast dump --from={} "
        "prints the changes.",
        changes, deserialize_checkpoint(cutover.checkpoint()).position.at.text());
  }
  cutover.survey();
  cutover.plan();
  cutover.run_steps();
  cutover.print_report("");
  print("The copy was cut over before, and its rows are left as they are.\n");
}

}  // namespace

VerifyOutcome cut_over(Source& source, const StoppedDaemon& daemon, const CutoverConfig& config,
                       const PrintLine& print) {
  source.connect(nullptr);
  auto before = std::make_unique<Cutover>(source, config, print);
  before->await_earlier_run();
  if (before->stage() == sql::CutoverStage::kDone) {
    complete_again(*before, daemon, config, print);
    return VerifyOutcome::kEqual;
  }
  before->survey();

  daemon.catch_up();
  const std::string checkpoint = before->checkpoint();
  before.reset();
  log::info("The copy has caught up. Watching the source for {} s.", config.watch.count());
  std::this_thread::sleep_for(config.watch);
  require_quiet(checkpoint, daemon, config);
  const VerifyOutcome outcome = verify(source, config.verify, print);
  require_quiet(checkpoint, daemon, config);
  if (outcome != VerifyOutcome::kEqual) {
    print(
        "The copy is not cut over. Correct it with rowcast verify --repair, and run rowcast cutover "
        "again.\n");
    return outcome;
  }

  // Catching up may have changed definitions, so they are read anew.
  Cutover cutover(source, config, print);
  cutover.await_earlier_run();
  cutover.survey();
  cutover.create_empty_tables();
  cutover.plan();
  cutover.record(sql::CutoverStage::kBegun);
  cutover.run_steps();
  require_quiet(checkpoint, daemon, config);
  failpoint("cutover-before-done");
  cutover.record(sql::CutoverStage::kDone);
  cutover.print_report("");
  print(fmt::format("Cut over {} tables. The copy no longer follows the source.\n", cutover.table_count()));
  return outcome;
}

void print_cutover(Source& source, const CutoverConfig& config, const PrintLine& print) {
  source.connect_for_tables();
  Cutover cutover(source, config, print);
  cutover.survey();
  cutover.plan();
  cutover.print_script();
}

}  // namespace rowcast
