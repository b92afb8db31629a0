#include "retention.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "rowcast/base/wall_clock.h"

namespace rowcast::pulsar {

void Retention::hold(const std::string& topic) {
  if (period_.count() == 0 || topic.starts_with("non-persistent://") || held_.contains(topic)) return;
  try {
    client_.hold_messages(topic);
  } catch (const PulsarFailure& failure) {
    if (failure.may_pass()) throw;
    throw PulsarFailure(
        fmt::format(
            "{} rowcast needs the subscription {} so that the broker keeps the changes. Let the role "
            "consume from the topic, or give the namespace a retention and set pulsar_retention_ms=0.",
            failure.what(), PulsarClient::kHoldingSubscription),
        false);
  }
  held_.insert(topic);
  turns_.push_front({topic, {}});
}

void Retention::release_old_messages() {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  if (turns_.empty() || now < turns_.front().due) return;
  Turn turn = std::move(turns_.front());
  turns_.pop_front();
  client_.release_messages(turn.topic, std::max<std::int64_t>(unix_time_ms() - period_.count(), 1));
  turn.due = now + std::clamp<std::chrono::milliseconds>(period_ / 8, 1s, 1h);
  turns_.push_back(std::move(turn));
}

}  // namespace rowcast::pulsar
