#pragma once
#include <deque>

#include "damaged_tables.h"
#include "descent.h"

namespace rowcast::sql {

// Gives a snapshot's rows the cascades that came between their reading and their delivery. The snapshot has
// left out the rows that the binlog changed in that time, so only cascades can have changed the others.
class LateRows {
 public:
  LateRows(Collator& collator, DamagedTables& damaged) : collator_(collator), damaged_(damaged) {}

  // It must hear of every cascade, with the version of its last parent.
  void note(const CopiedKey& key, const KeyEffects& changes, std::uint64_t version);
  // Returns the rows as they are now. The result lasts until the next call.
  [[nodiscard]] std::span<const RowMap> correct(const Plan& plan, std::span<const RowMap> rows,
                                                std::uint64_t first_unseen_version);
  void clear();

 private:
  enum class Outcome { kDeleted, kNulled, kUnknown };
  struct Cascade {
    Outcome outcome;
    std::uint64_t version;
  };
  struct ForeignKeyLog {
    CopiedKey key;
    std::unordered_map<std::string, Cascade> by_weight;
  };

  ForeignKeyLog& log_of(const CopiedKey& key);
  void note_new_key(ForeignKeyLog& log, const CopiedKey& key, const KeyTexts& old, const Effect& effect,
                    std::uint64_t version);
  void apply(const ForeignKeyLog& log, const Plan& plan);

  Collator& collator_;
  DamagedTables& damaged_;
  std::vector<ForeignKeyLog> logs_;
  std::vector<RowMap> rows_;
  std::deque<std::vector<Cell>> images_;
};

}  // namespace rowcast::sql
