#pragma once
#include "rowcast/formats/readers.h"
#include "rowcast/input/parser.h"

namespace rowcast::input {

// Works out ParsedChange::identity for the rows of one input, in their order.
class RowIdentity {
 public:
  std::uint64_t of(const readers::UntypedChange& untyped, const MessageParser::Config& config);

 private:
  std::uint64_t count_event(std::uint64_t place, const readers::Origin& origin);

  std::uint64_t last_place_ = 0;
  std::uint64_t last_row_ = 0;
  std::string last_sent_at_;
  std::uint64_t events_ = 0;  // It counts the earlier events at the same place.
};

}  // namespace rowcast::input
