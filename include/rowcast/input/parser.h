#pragma once
#include <functional>
#include <memory>

#include "rowcast/formats/parsed_change.h"
#include "rowcast/input/input.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Turns messages in any of the four formats back into rows. Text is in UTF-8, and labels are text.
class MessageParser {
 public:
  // Gives the columns that a table is known to have, or null. They type the values of formats that do not.
  using Hints = std::function<std::shared_ptr<const Table>(const TableName&)>;
  using Take = std::function<void(const ParsedChange&)>;
  struct Config {
    Hints hints;
    Transforms transforms;  // What they hide stays out of all that is logged or hashed.
    // It sees each row and tombstone of a topic before its values are read, and may correct a tombstone.
    std::function<void(std::string_view topic, ParsedChange&)> place_in_topic;
  };

  MessageParser();
  explicit MessageParser(Config config);
  ~MessageParser();

  // Each change holds during its call. Both throw DecodeError that says what is wrong with the message.
  void parse(const InputMessage& message, const Take& take);
  // Takes a record that is just a row of `table` for an insert. A column that it lacks is NULL.
  void parse_flat(const InputMessage& message, const Table& table, const Take& take);

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
};

}  // namespace rowcast
