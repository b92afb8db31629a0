#pragma once
#include <span>
#include <string>

#include "kafka_settings.h"
#include "rowcast/delivery/findings.h"

namespace rowcast::kafka {

// Tests the login and the right to write to the topics, which may be templates.
void check_cluster(const KafkaConfig& config, std::span<const std::string> topics, Findings& findings);

}  // namespace rowcast::kafka
