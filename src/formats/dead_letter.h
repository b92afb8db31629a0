#pragma once
#include "rowcast/formats/message_batch.h"
#include "rowcast/formats/output_config.h"

namespace rowcast {

// The stubs that stand in for messages that a broker refuses. They are JSON in every format.
class DeadLetters {
 public:
  // Throws Error for a bad topic template.
  explicit DeadLetters(const RoutingConfig& routing);

  void append(const Route& route, std::string_view key, std::string_view reason, MessageBatch& out) const;

 private:
  std::string topic_;
  KeyFormat key_format_;
  NameRules names_;
};

}  // namespace rowcast
