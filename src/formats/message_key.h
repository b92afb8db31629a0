#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/formats/message_batch.h"
#include "rowcast/formats/output_config.h"

namespace rowcast {

// Returns `{"database":...,"table":...,`, which starts a key, a dead letter or a Maxwell message.
std::string message_opener(const TableName& table);

// The fixed text of the keys of one table's messages.
class KeyTemplate {
 public:
  KeyTemplate(KeyFormat format, const TableName& table, const std::vector<std::string>& columns);

  // `append_value(i)` appends the value of key column i.
  template <typename AppendValue>
  void append(Buffer& out, AppendValue append_value) const {
    for (std::size_t i = 0; i < before_values_.size(); ++i) {
      out.append(before_values_[i]);
      append_value(i);
    }
    append_end(out);
  }

  // Returns the values in such a key, exactly as they were written.
  [[nodiscard]] std::vector<std::string_view> values_in(std::string_view key) const;

 private:
  void append_end(Buffer& out) const;

  std::vector<std::string> before_values_;
  std::string end_;
  bool ends_with_uuid_ = false;
};

}  // namespace rowcast
