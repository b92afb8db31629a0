#include "rowcast/options/options.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>

#include "rowcast/base/text.h"
#include "rowcast/io/file.h"

namespace rowcast {
namespace {

const OptionSpec& spec_of(const OptionTable& table, std::string_view name,
                          std::initializer_list<OptionType> types = {}) {
  const FoundOption found = table.find(name);
  if (found.spec == nullptr || found.name != name ||
      (types.size() > 0 && std::ranges::count(types, found.spec->type) == 0)) {
    throw std::logic_error("no option of this type is named " + std::string(name));
  }
  return *found.spec;
}

std::string default_of(const OptionSpec& spec) {
  if (spec.name == "gtid_mode" && std::getenv("GTID_MODE") != nullptr) return "true";
  if (const char* variable = std::getenv("STATE_DIRECTORY");
      spec.name == "state_dir" && variable != nullptr) {
    const auto folders = split_list(variable, ':');  // systemd may name several.
    if (!folders.empty()) return std::string(folders.front());
  }
  return spec.default_value.empty() ? "" : checked_value(spec, spec.default_value, spec.name);
}

std::string value_of(const OptionSpec& spec, std::string_view name, const Options::Values& given) {
  const auto found = given.find(name);
  return found == given.end() ? default_of(spec) : found->second;
}

}  // namespace

Options::Options(const OptionTable& table, Command command, std::vector<std::string> arguments, Values given)
    : table_(&table), command_(command), arguments_(std::move(arguments)), given_(std::move(given)) {}

bool Options::given(std::string_view name) const {
  spec_of(*table_, name);
  return given_.contains(name);
}

std::string Options::text(std::string_view name) const {
  return value_of(spec_of(*table_, name, {OptionType::kText, OptionType::kChoice}), name, given_);
}

bool Options::flag(std::string_view name) const {
  return value_of(spec_of(*table_, name, {OptionType::kFlag}), name, given_) == "true";
}

std::uint64_t Options::number(std::string_view name) const {
  const std::string digits =
      value_of(spec_of(*table_, name, {OptionType::kNumber, OptionType::kSize}), name, given_);
  return digits.empty() ? 0 : std::stoull(digits);
}

std::map<std::string, std::string> Options::under(std::string_view prefix) const {
  std::map<std::string, std::string> found;
  for (const auto& [name, value] : given_) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = value;
  }
  return found;
}

const std::string& Options::file_text(const std::string& name, std::size_t largest_bytes) const {
  if (!files_->contains(name)) files_->emplace(name, read_whole_file(text(name), largest_bytes));
  return files_->at(name);
}

Options Options::with(const std::string& name, std::string text) const {
  Options changed = *this;
  changed.given_.erase(name);
  if (!text.empty()) changed.given_[name] = std::move(text);
  return changed;
}

}  // namespace rowcast
