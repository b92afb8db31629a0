#pragma once
#include <functional>
#include <string>
#include <vector>

#include "rowcast/delivery/delivery_config.h"
#include "rowcast/delivery/requirements.h"
#include "rowcast/options/options.h"

// The options that all brokers share.
namespace rowcast::delivery {

DeliveryConfig delivery_config(
    const Options& options, std::function<void()> on_given_up = [] {});

// The topics that messages will go to, with the prefix, for a destination's check. That of rows comes first.
// Each may hold placeholders such as %{table}.
std::vector<std::string> topic_templates(const Options& options, const Routing& routing);

}  // namespace rowcast::delivery
