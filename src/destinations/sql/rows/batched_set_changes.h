#pragma once
#include <functional>

#include "batch.h"
#include "row_statements.h"

namespace rowcast::sql {

// Puts the changes to sets of rows into a copy's batch, or passes them to the tables that keep old rows.
class BatchedSetChanges final : public SetChanges {
 public:
  // It gives the version that a writer's number becomes in a table.
  using StoredVersion = std::function<std::uint64_t(const TargetTable& table, std::uint64_t version)>;

  BatchedSetChanges(const RowStatements& statements, Batch& batch, SetChanges& kept,
                    StoredVersion stored_version)
      : statements_(statements), batch_(batch), kept_(kept), stored_version_(std::move(stored_version)) {}

  void delete_rows(const TargetTable& table, const std::string& condition, Moment moment) override;
  void update_rows(const TargetTable& table, std::span<const Assignment> assignments,
                   const std::string& condition, Moment moment) override;

 private:
  [[nodiscard]] std::string as_of(const std::string& condition, Moment moment) const;

  const RowStatements& statements_;
  Batch& batch_;
  SetChanges& kept_;
  StoredVersion stored_version_;
};

}  // namespace rowcast::sql
