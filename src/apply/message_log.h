#pragma once
#include "rowcast/base/buffer.h"
#include "rowcast/input/input.h"
#include "rowcast/io/spill_file.h"

namespace rowcast {

// The messages since the last commit, to be applied again after a failure. Most inputs cannot go back.
class MessageLog {
 public:
  void append(const InputMessage& message);
  void for_each(const std::function<void(const InputMessage&)>& visit) const;
  void clear();
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  Buffer recent_;
  SpillFile spill_;
  std::vector<std::size_t> spilled_sizes_;
  std::uint64_t count_ = 0;
};

}  // namespace rowcast
