#pragma once
#include "rowcast/input/parser.h"
#include "rowcast/row/filter.h"

namespace rowcast {

// Applies the option filter, with its column rules, to changes that come from messages.
class ChangeFilter {
 public:
  explicit ChangeFilter(const Filter& filter) : filter_(filter) {}

  [[nodiscard]] bool includes(const ParsedChange& change);

 private:
  const Filter& filter_;
  std::map<std::shared_ptr<const Plan>, std::unique_ptr<RowFilter>> row_filters_;
};

}  // namespace rowcast
