#pragma once
#include <unordered_map>

#include "keyless_rows.h"

namespace rowcast {

// Counts the equal rows of an append-only log, so that no change needs a query to learn whether its row is
// there. A cancel of a row that is absent would take away the next equal one instead.
class RowCensus {
 public:
  using Image = KeylessRows::Image;

  explicit RowCensus(KeylessRows& rows) : rows_(rows), kind_(rows.dialect().kind()) {}

  // The calls that follow are about this change, which is stored with that version.
  void begin_change(const std::shared_ptr<const Plan>& plan, std::uint64_t version);
  [[nodiscard]] bool has(Image image);
  // Returns how many times to write it: once, and once more for each cancel that is left without its row.
  [[nodiscard]] std::uint64_t add(Image image, Image fallback);
  void remove(Image image);
  void on_commit() { is_confirmed_ = false; }

 private:
  [[nodiscard]] std::uint64_t hash_of(Image image, Image fallback);
  [[nodiscard]] std::int64_t count_of(std::uint64_t hash) const;
  void adjust(std::uint64_t hash, std::int64_t change);
  void load();
  [[nodiscard]] bool ask_target_for(Image image);
  [[nodiscard]] std::string entries_after(const std::string& place) const;
  [[nodiscard]] std::uint64_t count_entries();
  // A repair or another instance may have written meanwhile. It looks once for each commit.
  void confirm();

  KeylessRows& rows_;
  const sql::DialectKind& kind_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const sql::TargetTable> target_;
  std::uint64_t version_ = 0;
  KeylessRows::Columns columns_;                            // These are all that messages have had.
  std::unordered_map<std::uint64_t, std::int64_t> counts_;  // Each hash has its rows less its cancels.
  std::uint64_t entries_ = 0;                               // It counts rows and cancels.
  bool is_loaded_ = false;                                  // A table that only gets inserts needs no counts.
  bool is_confirmed_ = false;
  bool has_inexact_hashes_ = false;  // The target's types change values, so only it can compare them.
};

}  // namespace rowcast
