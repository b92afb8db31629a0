#pragma once
#include "copied_key.h"
#include "effect.h"

namespace rowcast::sql {

// What the change of one row does through one foreign key to its table.
struct CascadeStart {
  const CascadeLink* link = nullptr;
  Effect effect;                   // This is the effect on the children.
  const CopiedKey* key = nullptr;  // It is null if the copy lacks the children's columns.
  bool needs_lookup = false;       // The row's image lacks the old values.
  // These are the children's keys. They are empty if they have a NULL or are not known.
  std::optional<KeyTexts> old_key;
  std::optional<KeyTexts> new_key;
};

// Reads the changes of a graph's first table, whose plan may have only some of its columns, in any order.
// It borrows the graph.
class ParentRows {
 public:
  ParentRows(Copy& copy, const CopyConfig& config, const CascadeGraph& graph,
             std::shared_ptr<const Plan> plan);

  // Returns nothing for an update that changes no column to which a child refers.
  [[nodiscard]] std::optional<Effect> effect_of(const RowMap& row) const;
  // The result borrows from this object.
  [[nodiscard]] std::vector<CascadeStart> starts_of(const RowMap& row) const;

 private:
  struct BoundLink {
    const CascadeLink* link;
    std::optional<CopiedKey> key;
    std::vector<std::size_t> places;  // The plan has the parent's columns there, unless it lacks some.
  };

  std::shared_ptr<const Plan> plan_;
  std::vector<BoundLink> links_;
  std::map<std::size_t, std::size_t>
      places_;  // For each column that a child refers to, its index in the plan.
};

}  // namespace rowcast::sql
