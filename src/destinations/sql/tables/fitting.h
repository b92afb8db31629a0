#pragma once
#include "tables.h"

namespace rowcast::sql {

// Turns the source's definitions into ones that the target can hold, before any statement is made of them.
// Columns whose names are reserved or would clash get their second names, and a key that the target cannot
// enforce becomes a plain index.
class Fitting {
 public:
  Fitting(const CopyConfig& config, const Dialect& dialect) : config_(config), dialect_(dialect) {}

  // `target` is the table as the target has it, or null. Both throw Error for too many columns.
  [[nodiscard]] Table fit(const Table& source, const TargetTable* target) const;
  [[nodiscard]] DdlChange fit(DdlChange change, Tables& tables) const;

  // Whether the target's key may be unable to take some rows, and whether it is so for that row.
  [[nodiscard]] bool limits_key(const Table& source, const TargetTable& target) const;
  [[nodiscard]] bool outgrows_key(const RowMap& row) const;
  // Returns the change that takes the key from the table.
  [[nodiscard]] DdlChange key_removal(const Table& source, const TargetTable& target) const;

 private:
  // For each column, its name if that is settled already.
  using Names = std::vector<std::optional<std::string>>;

  [[nodiscard]] Table with_names(Table table, Names names, const TargetTable* target) const;
  [[nodiscard]] bool may_outgrow_key(const Table& source) const;
  [[nodiscard]] bool never_gets_key(const Table& source) const;

  const CopyConfig& config_;
  const Dialect& dialect_;
};

}  // namespace rowcast::sql
