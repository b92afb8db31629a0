#include "rowcast/verify/verify.h"

#include <fmt/format.h>

#include <list>
#include <thread>

#include "repair.h"
#include "rowcast/apply/stale_tables.h"
#include "rowcast/base/progress_meter.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/sql_producer.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/state/checkpoint.h"

namespace rowcast {
namespace {

class Verification {
 public:
  Verification(Source& source, const VerifyConfig& config, const std::function<void(std::string_view)>& print)
      : source_(source),
        config_(config),
        print_(print),
        reader_(source, std::size_t{2} << 20, config.connections),
        copy_(config.copy) {}

  VerifyOutcome run() {
    std::vector<ReadableTable> tables = open_tables();
    std::uint64_t expected = 0;
    for (const ReadableTable& table : tables) expected += table.expected_rows;
    ProgressMeter meter("Comparing");
    for (ReadableTable& table : tables) {
      if (!has_copy(table)) continue;
      const Table& source = *table.plan->table;
      if (!sql::has_key_for(copy_.find(source.name)->shape, source)) keyless_ = source.name;
      TableCheck* check = &checks_.emplace_back(reader_, copy_, config_, std::move(table));
      for (const std::string& column : check->missing_columns())
        report_unrepairable(check->name(), fmt::format("lacks the column {} in the copy", column));
      copied_.insert(check->target_name());
      while (!check->scan([&](std::uint64_t rows) { meter.show(rows_ += rows, expected); }))
        conclude(Turn::kEarly);
      if (const std::uint64_t merged = check->merged_rows(); merged > 0)
        report_unrepairable(check->name(),
                            fmt::format("has {} rows whose keys the copy cannot tell from others", merged));
      if (check->suspects().empty()) checks_.pop_back();
    }
    conclude(Turn::kLast);
    print_(fmt::format("Compared {} rows in {} tables: {}.\n", rows_, tables.size(), summary()));
    if ((config_.repairs ? left_ : found_) > 0) return VerifyOutcome::kDifferent;
    if (busy_ > 0) return VerifyOutcome::kUnsure;
    if (config_.repairs) let_apply_go_on();
    return VerifyOutcome::kEqual;
  }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Turn { kEarly, kLast };

  void let_apply_go_on() {
    StaleTables stale(copy_.metadata(), config_.copy.client_id);
    if (!stale.empty() && keyless_) {
      return print_(
          printable(fmt::format(
              "rowcast apply stays stopped: {} has no key in the copy, so the changes that wait would add "
              "rows "
              "that are there already. Start it with --skip, and repair again once it has caught up.",
              keyless_->quoted())) +
          '\n');
    }
    stale.remove_if(config_.copy.captures);
    std::vector<sql::TargetStatement> statements;
    stale.save(statements);
    if (!statements.empty()) copy_.commit(std::move(statements)).get();
  }

  [[nodiscard]] std::string summary() const {
    if (found_ + left_ + busy_ == 0) return "the copy is equal";
    return fmt::format(
        "{} differences{}{}", found_, config_.repairs ? fmt::format(", of which {} are left", left_) : "",
        busy_ > 0 ? fmt::format(", and {} that kept changing and could not be compared", busy_) : "");
  }

  std::vector<ReadableTable> open_tables() {
    std::vector<TableName> names = Catalogue(source_.sql()).table_names();
    std::ranges::sort(names);
    std::vector<ReadableTable> tables;
    for (const TableName& name : names) {
      if (!config_.filter.may_copy(name)) continue;
      if (ReadableTable table = reader_.open(name, "", nullptr); !table.plan->table->sequence)
        tables.push_back(std::move(table));
    }
    return tables;
  }

  bool has_copy(const ReadableTable& table) {
    const TableName& name = table.plan->table->name;
    if (!copy_.find(name)) {
      if (!reader_.has_rows(name)) return false;
      report(name, "is missing from the copy");
    }
    if (config_.repairs) {
      copy_.prepare(*table.plan->table);
      copy_.commit({}).get();
    }
    return copy_.find(name) != nullptr;
  }

  void print_finding(const TableName& name, std::string_view finding) {
    print_(printable(fmt::format("{}.{} {}", name.database, name.table, finding)) + '\n');
  }

  void report(const TableName& name, std::string_view finding) {
    print_finding(name, finding);
    ++found_;
  }

  void report_unrepairable(const TableName& name, std::string_view finding) {
    report(name, finding);
    ++left_;
  }

  std::size_t recheck() {
    std::size_t count = 0;
    for (TableCheck* check : due_) {
      check->recheck();
      count += check->suspects().size();
    }
    return count;
  }

  // Looks again until the copy has passed the moment of the last look, or has stopped getting closer.
  void await_copy() {
    const Position end = source_.end();
    std::string last_checkpoint;
    std::size_t last_count = SIZE_MAX;
    for (Clock::time_point moved = Clock::now();;
         std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
      const std::string stored = copy_.metadata().read(sql::checkpoint_entry(config_.copy.client_id));
      const std::size_t count = recheck();
      const std::optional<Checkpoint> checkpoint =
          stored.empty() ? std::nullopt : std::optional(deserialize_checkpoint(stored));
      const bool is_there = checkpoint && checkpoint->position.has_reached(end) &&
                            checkpoint->snapshot.jobs.empty() && !checkpoint->snapshot.initial_after;
      if (std::exchange(last_checkpoint, stored) != stored || count < last_count) moved = Clock::now();
      last_count = count;
      if (count == 0 || is_there || Clock::now() - moved > config_.patience) return;
    }
  }

  // A row that keeps changing at the source keeps being written to the copy, so a difference proves nothing.
  void settle() {
    constexpr int kMostRounds = 3;
    for (int round = 0; round < kMostRounds; ++round) {
      std::vector<std::map<TableCheck::Texts, TableCheck::Suspect>> before;
      for (const TableCheck* check : due_) before.push_back(check->suspects());
      await_copy();
      bool is_steady = true;
      auto earlier = before.begin();
      for (TableCheck* check : due_) is_steady &= check->mark_steady(*earlier++);
      if (is_steady) return;
    }
  }

  // A trigger in the copy can alter a repaired row, as one for ON UPDATE does. A second round corrects that.
  void repair() {
    constexpr int kRounds = 2;
    std::vector<TableCheck*> tables = due_;
    for (int round = 0; round < kRounds && std::ranges::any_of(tables, &TableCheck::has_steady_suspects);
         ++round) {
      repair_tables(copy_, copied_, std::vector(tables),
                    [&](const TableCheck& check, std::string_view cause) {
                      print_finding(check.name(), fmt::format("cannot be repaired: {}", cause));
                      std::erase(tables, &check);
                    });
      settle();
    }
  }

  void conclude(Turn turn) {
    due_.clear();
    for (TableCheck& check : checks_) {
      if (turn == Turn::kLast || !check.is_repaired_last()) due_.push_back(&check);
    }
    settle();
    for (const TableCheck* check : due_) {
      for (const auto& entry : check->suspects()) {
        const TableCheck::Suspect& suspect = entry.second;
        if (suspect.is_steady) report(check->name(), suspect.about(suspect.finding));
      }
    }
    if (config_.repairs) repair();
    for (TableCheck* check : due_) {
      for (const auto& entry : check->suspects()) {
        const TableCheck::Suspect& suspect = entry.second;
        left_ += config_.repairs && suspect.is_steady ? 1 : 0;
        if (suspect.is_steady) continue;
        print_finding(check->name(), suspect.about("kept changing, and could not be compared"));
        ++busy_;
      }
      check->forget();
    }
  }

  Source& source_;
  const VerifyConfig& config_;
  const std::function<void(std::string_view)>& print_;
  TableReader reader_;
  sql::Copy copy_;
  std::list<TableCheck> checks_;
  std::vector<TableCheck*> due_;      // Their suspects are being settled.
  std::set<TableName> copied_;        // These are the target's names of the compared tables.
  std::optional<TableName> keyless_;  // It names any compared table whose copy has no key.
  std::uint64_t rows_ = 0;
  std::uint64_t found_ = 0;
  std::uint64_t left_ = 0;
  std::uint64_t busy_ = 0;
};

}  // namespace

VerifyOutcome verify(Source& source, const VerifyConfig& config,
                     const std::function<void(std::string_view)>& print) {
  source.connect(nullptr);
  return Verification(source, config, print).run();
}

}  // namespace rowcast
