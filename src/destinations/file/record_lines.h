#pragma once
#include <string_view>

#include "rowcast/formats/format.h"

namespace rowcast {

// Turns batches into the lines that stdout and files take.
class RecordLines {
 public:
  // The result holds until the batch changes or the next call. The caller may swap it for another buffer.
  Buffer& of(MessageBatch& batch);

  // Returns the value of the message that a line holds.
  [[nodiscard]] static std::string_view value_in(std::string_view line);

 private:
  void append_all(std::initializer_list<std::string_view> parts);

  Buffer records_;
};

}  // namespace rowcast
