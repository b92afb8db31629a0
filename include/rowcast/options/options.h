#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/options/table.h"

namespace rowcast {

// The checked value of every option, from flags, environment, files and defaults.
// Asking for a name that the option table lacks, or for the wrong type, is a logic error.
class Options {
 public:
  using Values = std::map<std::string, std::string, std::less<>>;

  // The table must outlive the options and their copies.
  Options(const OptionTable& table, Command command, std::vector<std::string> arguments, Values given);

  [[nodiscard]] const OptionTable& table() const { return *table_; }
  [[nodiscard]] Command command() const { return command_; }
  // The files of `rowcast dump`.
  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }

  // A default does not count as given, and neither does an empty value.
  [[nodiscard]] bool given(std::string_view name) const;
  // The text is empty if there is no value and no default. A choice is spelled as in the table.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  // Returns an integer, or a size such as 64M in bytes. It is zero if there is no value and no default.
  [[nodiscard]] std::uint64_t number(std::string_view name) const;
  // The option must list its choices in the order of the enum.
  template <typename Enum>
  [[nodiscard]] Enum choice(std::string_view name) const {
    return choice<Enum>(name, text(name));
  }
  // Looks up `value` among that option's choices.
  template <typename Enum>
  [[nodiscard]] Enum choice(std::string_view name, std::string_view value) const {
    return static_cast<Enum>(choice_index(*table_->find(name).spec, value));
  }
  // Returns what the file that the option names held at the first call, on these options or on a copy of
  // them.
  [[nodiscard]] const std::string& file_text(const std::string& name, std::size_t largest_bytes) const;
  // Returns the keys of a family such as "debezium.", without that prefix.
  [[nodiscard]] std::map<std::string, std::string> under(std::string_view prefix) const;

  // Whether they must be complete enough to run the daemon.
  [[nodiscard]] bool are_for_daemon() const {
    return command_ == Command::kRun || command_ == Command::kCheck;
  }
  [[nodiscard]] Options with(const std::string& name, std::string text) const;

 private:
  const OptionTable* table_;
  Command command_;
  std::vector<std::string> arguments_;
  Values given_;
  std::shared_ptr<Values> files_ = std::make_shared<Values>();
};

}  // namespace rowcast
