#pragma once
#include <set>

#include "rowcast/delivery/producer.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast {

// Takes the place of a copy in a replay, and notes which captured tables have changed since its checkpoint.
class ChangeWatch final : public RowProducer {
 public:
  ChangeWatch(std::string checkpoint, const sql::CopyConfig& config)
      : checkpoint_(std::move(checkpoint)), config_(config) {}

  [[nodiscard]] std::optional<std::string> stored_checkpoint() override { return checkpoint_; }
  void send(const Change& change) override;
  [[nodiscard]] Acknowledgement commit(std::string_view checkpoint) override;

  // Names what has changed or is about to, or returns nothing if all is quiet.
  [[nodiscard]] std::string changes() const;

 private:
  void note(const TableName& table);

  std::string checkpoint_;
  const sql::CopyConfig& config_;
  std::set<TableName> changed_;
};

}  // namespace rowcast
