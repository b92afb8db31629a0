#pragma once
#include <map>

#include "../rows/batch.h"

namespace rowcast::sql {

// Updates that have only some of a table's columns. The others are read from the stored rows, which costs
// about as much for hundreds of rows as for one.
class PartialUpdates final : public Batch::Sequel {
 public:
  using Values = std::map<std::string, std::string>;  // These are typed literals, by their quoted columns.

  PartialUpdates(const Dialect& dialect, std::shared_ptr<const TargetTable> target)
      : dialect_(dialect), target_(std::move(target)) {}

  // `key` is the condition that finds the row.
  void add(std::string key, Values values);
  // A whole row or a delete makes the earlier updates of that key void.
  void cancel(std::string_view key);

  [[nodiscard]] std::vector<std::string> statements() const override;

 private:
  using Updates = std::map<std::string, Values, std::less<>>;

  [[nodiscard]] std::string statement(std::span<const Updates::value_type* const> updates) const;

  const Dialect& dialect_;
  std::shared_ptr<const TargetTable> target_;
  Updates updates_;
};

}  // namespace rowcast::sql
