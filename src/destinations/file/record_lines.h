#pragma once
#include <string_view>

#include "rowcast/formats/format.h"

namespace rowcast {

// Turns batches into the lines that stdout and files take.
class RecordLines {
 public:
  // The result holds until the batch changes or the next call. The caller may swap it for another buffer.
  Buffer& of(MessageBatch& batch);

  // Whether `line` and `other` hold one message, but for clocks, IVs and random keys. `line` came from of().
  [[nodiscard]] bool same_message(const Format& format, std::string_view line, std::string_view other) const;

 private:
  void append_all(std::initializer_list<std::string_view> parts);

  Buffer records_;
  std::vector<std::size_t> value_starts_;
};

}  // namespace rowcast
