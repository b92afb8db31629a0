#pragma once
#include <optional>
#include <string>
#include <vector>

namespace rowcast {

// A named value, which is JSON text.
struct ScriptMember {
  std::string name;
  std::string value;
  bool is_document = false;  // The value belongs to a JSON column.
};
using ScriptMap = std::vector<ScriptMember>;

// A change as a user's script sees it, and leaves it.
struct ScriptEvent {
  bool is_ddl = false;
  std::string facts;  // This JSON object holds all that the script may only read.
  ScriptMap data;
  ScriptMap old_data;
  std::optional<std::string> query;

  ScriptMap extra_attributes;
  std::optional<std::string> topic;
  std::optional<std::string> partition_string;
  bool suppressed = false;
};

class Script {
 public:
  virtual ~Script() = default;

  // Values that the script leaves alone keep their text. Throws Undeliverable with the script's line.
  virtual void process(ScriptEvent& event) = 0;
};

}  // namespace rowcast
