#pragma once
#include <condition_variable>
#include <mutex>

#include "rowcast/options/options.h"
#include "rowcast/pipeline/daemon.h"

namespace rowcast {

// Carries a new filter from SIGHUP or /config to the daemon, which stops, takes it and starts again.
class Reconfiguration {
 public:
  Reconfiguration(const Options& options, Controls& controls, const PipelineMetrics& metrics)
      : started_(options),
        loaded_filter_(options.text("filter")),
        filter_(loaded_filter_),
        controls_(controls),
        metrics_(metrics) {}

  // Applies log_level and the filter. A fault is logged, and changes nothing.
  void reload(const std::function<Options()>& load_again);

  // Throws Error for rules that cannot be used.
  void request_filter(const std::string& rules);
  // Returns false if the daemon is too busy to take it within a few seconds.
  [[nodiscard]] bool await_taken();
  [[nodiscard]] std::string take_filter();
  [[nodiscard]] std::string filter();

 private:
  const Options& started_;
  std::string loaded_filter_;

  std::mutex mutex_;
  std::condition_variable taken_;
  std::string filter_;
  Controls& controls_;
  const PipelineMetrics& metrics_;
};

}  // namespace rowcast
