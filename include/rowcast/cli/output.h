#pragma once
#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "rowcast/cli/settings.h"
#include "rowcast/delivery/destination.h"

namespace rowcast {

// The chosen destination, together with the format of its messages. The pipeline's settings must outlive it
// and its producers.
class Output {
 public:
  // Checks the options and tells the pipeline what it needs, without changing the destination.
  Output(const Options& options, PipelineConfig& pipeline);

  [[nodiscard]] const Destination& destination() const { return *destination_; }
  [[nodiscard]] const Requirements& requirements() const { return requirements_; }
  // Its factory is empty if the destination takes rows.
  [[nodiscard]] const FormatChoice& format() const { return format_; }

  // It is called once, and again after each DestinationLost.
  [[nodiscard]] std::unique_ptr<Producer> open(std::function<void()> on_given_up = [] {});

 private:
  PipelineConfig& pipeline_;
  std::unique_ptr<Destination> destination_;
  Requirements requirements_;
  FormatChoice format_;
};

}  // namespace rowcast
