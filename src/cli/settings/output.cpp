#include "rowcast/cli/output.h"

#include "rowcast/destinations/registry.h"

namespace rowcast {

Output::Output(const Options& options, PipelineConfig& pipeline)
    : pipeline_(pipeline),
      destination_(configure_destination(options)),
      requirements_(destination_->requirements()) {
  destination_->narrow(pipeline.filter);
  if (requirements_.payload == Payload::kMessages) {
    format_ = choose_format(options, requirements_.routing, pipeline);
    return;
  }
  pipeline.output_ddl = DdlAudience::kCopy;
  pipeline.output_truncate = true;
}

std::unique_ptr<Producer> Output::open(std::function<void()> on_given_up) {
  return destination_->open({.format = format_.factory ? format_.factory() : nullptr,
                             .filter = pipeline_.filter,
                             .memory_limit = pipeline_.memory_limit,
                             .spill_directory = pipeline_.spill_directory,
                             .on_given_up = std::move(on_given_up)});
}

}  // namespace rowcast
