#include "dead_letter.h"

#include "json_output.h"
#include "message_key.h"
#include "partition_hash.h"
#include "topic.h"

namespace rowcast {

DeadLetters::DeadLetters(const RoutingConfig& routing)
    : topic_(routing.dead_letter_topic), key_format_(routing.key_format), names_(routing.names) {
  if (!topic_.empty()) check_topic_template(topic_, "dead_letter_topic", names_);
}

void DeadLetters::append(const Route& route, std::string_view key, std::string_view reason,
                         MessageBatch& out) const {
  // The route and key may lie in `out`, so all that comes from them is made before it grows.
  Route stub_route = route;
  stub_route.topic = fill_topic(topic_, route.source, "", names_);
  std::string stub(key);
  const Message message{out.bytes.size(), out.bytes.size() + key.size(), 0, 0, kafka_key_hash(key)};
  stub += message_opener(route.source) + "\"type\":" + in_quotes(route.type) +
          ",\"reason\":" + in_quotes(reason) + ",\"data\":{";
  const auto values = KeyTemplate(key_format_, route.source, route.key_columns).values_in(key);
  for (std::size_t i = 0; i < values.size(); ++i) {
    stub.append(i > 0 ? "," : "").append(in_quotes(route.key_columns[i])).append(":").append(values[i]);
  }
  out.bytes.append(stub + "}}");
  out.finish(message, std::move(stub_route));
}

}  // namespace rowcast
