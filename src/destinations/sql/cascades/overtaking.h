#pragma once
#include <unordered_set>

#include "collator.h"
#include "reach.h"

namespace rowcast::sql {

// Tells which later writes may reach the copy before the cascades of deleted parents that are being gathered.
// That holds for a row which those cascades cannot meet, and which takes the place of none that they meet.
class Overtaking {
 public:
  // The weights of the keys that are gathered for a first hop.
  using Keys = std::unordered_set<std::string>;

  Overtaking(Copy& copy, const CopyConfig& config, Collator& collator)
      : copy_(copy), config_(config), collator_(collator) {}

  // Both must last until clear(). `keys` counts only for a first hop.
  void add(const Hop& hop, const Keys& keys);
  void clear() { tables_.clear(); }

  [[nodiscard]] bool reaches(const TableName& table) const { return tables_.contains(table); }
  // The rows were written with foreign_key_checks on, and the cascades reach their table.
  [[nodiscard]] bool allows(const Plan& plan, std::span<const RowMap> rows);

 private:
  struct ReachedTable {
    const CascadeTable* table = nullptr;
    std::vector<std::pair<Hop, const Keys*>> hops;  // These lead into it.
    // Later hops read these columns of it.
    std::vector<const std::vector<std::size_t>*> referenced;
    std::optional<std::int64_t> highest_key;
  };

  [[nodiscard]] bool escapes(const Hop& hop, const Keys& keys, const Plan& plan,
                             std::span<const RowMap> rows);
  [[nodiscard]] bool has_new_key(ReachedTable& reached, const Plan& plan, const RowMap& row);

  Copy& copy_;
  const CopyConfig& config_;
  Collator& collator_;
  std::map<TableName, ReachedTable> tables_;
};

}  // namespace rowcast::sql
