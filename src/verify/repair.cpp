#include "repair.h"

#include <list>

#include "rowcast/destinations/sql/enforced_foreign_key.h"
#include "table_repair.h"

namespace rowcast {
namespace {

// How rows that differ get their values. Two rows can swap a unique value only if they are set aside.
enum class Rewriting { kInPlace, kAfterSettingAside };

// Takes foreign keys away for the length of a transaction. They would refuse its steps, and their actions
// would change rows that are right.
class LiftedKeys {
 public:
  LiftedKeys(sql::TargetSession& session, std::span<TableCheck* const> tables)
      : session_(session), tables_(tables) {}

  void lift(const std::function<bool(const TableName& child)>& is_wanted) {
    if (session_.kind().enforced_foreign_keys == nullptr) return;
    for (const TableCheck* table : tables_) {
      if (!table->has_constraints()) continue;
      for (sql::EnforcedForeignKey& key :
           session_.kind().enforced_foreign_keys(session_.idle(), table->target_name())) {
        if (!is_wanted(key.child)) continue;
        session_.run({key.drop, key.child});
        restoring_.push_back({std::move(key.restore), key.child});
      }
    }
  }

  [[nodiscard]] std::vector<sql::TargetStatement> restoring() const { return restoring_; }

 private:
  sql::TargetSession& session_;
  std::span<TableCheck* const> tables_;
  std::vector<sql::TargetStatement> restoring_;
};

void repair_together(sql::Copy& copy, const std::set<TableName>& copied, std::span<TableCheck* const> tables,
                     Rewriting rewriting) {
  std::list<TableRepair> repairs;
  for (TableCheck* table : tables) repairs.emplace_back(*table);
  const auto for_each = [&](void (TableRepair::*step)()) {
    for (TableRepair& repair : repairs) (repair.*step)();
  };
  LiftedKeys keys(copy.session(), tables);
  if (copy.session().kind().transactions.begin.empty()) {
    // Readers see each step here, and must not see a table without its rows.
    for_each(&TableRepair::write_rows);
    for_each(&TableRepair::remove_stale_rows);
  } else {
    // The keys of the users' own tables act on a stale row as they do on one that the daemon deletes.
    keys.lift([&](const TableName& child) { return copied.contains(child); });
    for_each(&TableRepair::remove_stale_rows);
    if (rewriting == Rewriting::kAfterSettingAside) {
      keys.lift([](const TableName&) { return true; });
      for_each(&TableRepair::set_rows_aside);
    }
    for_each(&TableRepair::write_rows);
  }
  // Once a commit has begun, its failure would leave nothing to roll back.
  copy.session().submit(keys.restoring());
  (void)copy.session().idle();
  copy.commit({}).get();
}

// Returns the target's refusal, or nothing if it has taken the repair. A deadlock with the daemon or a reader
// undoes an attempt.
std::string try_to_repair(sql::Copy& copy, const std::set<TableName>& copied,
                          std::span<TableCheck* const> tables) {
  constexpr int kMostAttempts = 5;
  Rewriting rewriting = Rewriting::kInPlace;
  for (int attempt = 1;; ++attempt) {
    std::string cause;
    try {
      repair_together(copy, copied, tables, rewriting);
      return "";
    } catch (const sql::TargetBusy&) {
      if (attempt >= kMostAttempts) throw;
    } catch (const sql::TargetRefused& refusal) {
      cause = refusal.what();
    }
    copy.session().roll_back();
    copy.discard();
    if (cause.empty()) continue;
    if (rewriting == Rewriting::kAfterSettingAside || !tables.front()->has_constraints()) return cause;
    rewriting = Rewriting::kAfterSettingAside;
  }
}

}  // namespace

void repair_tables(sql::Copy& copy, const std::set<TableName>& copied, std::span<TableCheck* const> tables,
                   const RefusalHandler& on_refusal) {
  std::vector<TableCheck*> alone;
  std::vector<TableCheck*> together;
  for (TableCheck* table : tables) {
    if (table->has_steady_suspects()) (table->has_constraints() ? together : alone).push_back(table);
  }
  if (together.size() < 2 || !try_to_repair(copy, copied, together).empty())
    alone.insert(alone.end(), together.begin(), together.end());
  for (TableCheck* const& table : alone) {
    if (const std::string cause = try_to_repair(copy, copied, {&table, 1}); !cause.empty())
      on_refusal(*table, cause);
  }
}

}  // namespace rowcast
