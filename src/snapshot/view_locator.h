#pragma once
#include <deque>
#include <optional>
#include <vector>

#include "held_changes.h"
#include "rowcast/mysql/table_reader.h"

namespace rowcast {

// Finds out which of a table's held changes a SELECT has seen. It has seen all up to some transaction and
// none after that, but the server may name only a stretch of the binlog in which that transaction lies.
//
// Checksums tell the rest. The sum of the hashes of the rows that a SELECT gives, less what the changes that
// it has seen have added to that sum, is the same for every SELECT. So a second one rules out each candidate
// of the first for which it has no candidate with the same difference.
class ViewLocator {
 public:
  ViewLocator(HeldChanges& held, const Table& table);

  // Starts a SELECT, once the stream has passed its view. Of the transactions before that view, `unsure` may
  // be missing from it. Returns false if the view is of no use, so that another has to be taken.
  [[nodiscard]] bool begin(const ReadView& view, std::uint64_t unsure);
  void add_rows(const Plan& plan, const PackedRows& rows);
  // Ends that SELECT. Returns false if no further one can locate the first.
  [[nodiscard]] bool end();

  // The place of the first change that the first SELECT has not seen, once that is certain.
  [[nodiscard]] std::optional<std::uint64_t> first_unseen() const;

 private:
  // There is a sum for each column, and then one for whole rows. A partial image spoils only some of them.
  using Sums = std::vector<std::uint64_t>;
  struct Candidate {
    std::uint64_t place = 0;
    Sums sums;  // Of the changes before the place.
  };
  using Candidates = std::deque<Candidate>;
  enum class Sign : std::uint64_t { kAdded = 1, kRemoved = UINT64_MAX };

  void add_image(const Plan& plan, std::span<const Cell> image, std::span<const Cell> fallback, Sign sign,
                 Sums& sums);
  [[nodiscard]] std::uint64_t checksum(const Sums& sums) const;

  HeldChanges& held_;
  std::vector<std::size_t> columns_;  // A generated column follows from the others, and may not be logged.
  std::vector<bool> is_spoilt_;       // For each of the sums.
  Candidate earliest_;                // No later SELECT has seen less than this.
  Candidates candidates_;             // Of the SELECT under way.
  Sums rows_;
  Candidates first_candidates_;
  std::optional<Sums> first_rows_;
  Buffer text_;
};

}  // namespace rowcast
