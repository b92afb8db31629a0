#include "reconfiguration.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "rowcast/base/log.h"
#include "rowcast/options/loading.h"

namespace rowcast {
namespace {

std::set<std::string> names_that_need_restart(const Options& running, const Options& loaded) {
  std::vector<std::pair<std::string, std::string>> differences;
  std::ranges::set_symmetric_difference(running.under(""), loaded.under(""), std::back_inserter(differences));
  std::set<std::string> names;
  for (const auto& [name, value] : differences) {
    if (name != "filter" && name != "log_level") names.insert(name);
  }
  return names;
}

}  // namespace

void Reconfiguration::reload(const std::function<Options()>& load_again) {
  // A pipe or a file that is gone would read as one with no filter.
  std::error_code failure;
  if (!std::filesystem::is_regular_file(
          started_.given("config") ? started_.text("config") : "config.properties", failure))
    return;
  try {
    const Options loaded = load_again();
    if (const auto names = names_that_need_restart(started_, loaded); !names.empty())
      log::warn("These options have changed, and take effect at the next start: {}.", fmt::join(names, ", "));
    if (loaded.text("filter") != loaded_filter_) request_filter(loaded.text("filter"));
    loaded_filter_ = loaded.text("filter");
    apply_log_level(loaded);
    log::info("Read the options again.");
  } catch (const std::exception& fault) {
    log::error("The options stay as they were: {}", fault.what());
    log::show_trouble("A reload was refused, and the options stay as they were. The log has the cause.");
  }
}

void Reconfiguration::request_filter(const std::string& rules) {
  const Filter parsed(rules);
  if (const auto source = metrics_.state().source) source->require_servable(parsed);
  const std::lock_guard lock(mutex_);
  if (rules == filter_) return;
  if (started_.flag("replay"))
    throw Error("replay saves no position to go on from, so its filter cannot change. Start it again.");
  filter_ = rules;
  controls_.restart = true;
}

bool Reconfiguration::await_taken() {
  std::unique_lock lock(mutex_);
  return taken_.wait_for(lock, std::chrono::seconds(5), [&] { return !controls_.restart; });
}

std::string Reconfiguration::take_filter() {
  const std::lock_guard lock(mutex_);
  controls_.restart = false;
  taken_.notify_all();
  return filter_;
}

std::string Reconfiguration::filter() {
  const std::lock_guard lock(mutex_);
  return filter_;
}

}  // namespace rowcast
