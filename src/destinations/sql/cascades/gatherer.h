#pragma once
#include <list>

#include "cascade_journal.h"
#include "held_cascades.h"
#include "late_rows.h"
#include "overtaking.h"
#include "parent_rows.h"

namespace rowcast::sql {

// Gathers the cascades of many parents, so that they share their statements. They are all of deletes, or all
// of updates to one table. It borrows all that it is given.
class CascadeGatherer {
 public:
  struct Setup {
    Copy& copy;
    const CopyConfig& config;
    Collator& collator;
    Spellings& spellings;
    DamagedTables& damaged;
    LateRows& late_rows;
    HeldCascades& held;
  };

  explicit CascadeGatherer(const Setup& setup);

  // The rows are of the graph's first table, and the copy has not been given them yet. Each has the version
  // after that of the one before.
  void take(const std::shared_ptr<const CascadeGraph>& graph, const std::shared_ptr<const Plan>& plan,
            std::span<const RowMap> rows, Moment first);
  // Carries out what is gathered, unless the rows may go first.
  void make_way_for(const Plan& plan, std::span<const RowMap> rows, Moment last);
  [[nodiscard]] bool reaches(const TableName& table) const { return overtaking_.reaches(table); }
  void flush();
  void discard();
  // Carries out a cascade that was held for a snapshot.
  void carry_out(HeldCascades::Held cascade, std::uint64_t version);
  // Returns the tables whose rows cascades may have changed since the last call.
  [[nodiscard]] std::set<TableName> take_changed_tables() { return std::exchange(changed_, {}); }

 private:
  // What is gathered for one foreign key to a changed table.
  struct Gathered {
    KeyEffects changes;
    Overtaking::Keys weights;  // For updates, those of the new keys are among them.
  };
  struct Root {
    std::shared_ptr<const CascadeGraph> graph;
    Reach reach;
    std::size_t hops_known = 0;
    std::map<const CascadeLink*, Gathered> links;
    // These have the keys of the changed rows themselves, whose events lack what the link refers to.
    std::map<const CascadeLink*, KeyEffects> lookups;
  };

  [[nodiscard]] std::vector<std::string> weights_of(const CascadeStart& start);
  [[nodiscard]] bool can_join(const CascadeGraph& graph, RowKind kind, std::span<const CascadeStart> starts,
                              Moment moment);
  Root& root_of(const std::shared_ptr<const CascadeGraph>& graph);
  void plan_for(Root& root, const CascadeStart& start);
  void pass_over(const Root& root);
  void add_lookup(Root& root, const CascadeLink& link, const RowMap& row, Effect effect);
  [[nodiscard]] std::optional<CopiedKey> row_key_of(const CascadeGraph& graph) const;
  void weigh(std::span<const std::vector<CascadeStart>> rows);

  Setup setup_;
  Descent::Setup descent_;
  CascadeJournal journal_;
  Overtaking overtaking_;
  std::set<TableName> indexed_;
  std::set<TableName> changed_;
  std::list<Root> roots_;
  const CascadeGraph* last_graph_ = nullptr;
  RowKind kind_ = RowKind::kDelete;
  std::size_t keys_ = 0;
  std::uint64_t last_version_ = 0;  // It is that of the last parent.
  Moment latest_;                   // It is that of the last parent, or of a row that has gone first.
};

}  // namespace rowcast::sql
