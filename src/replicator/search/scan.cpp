#include "scan.h"

namespace rowcast {

Position Scan::run(const Source& source, const Visit& visit) const {
  if (from.has_reached(until)) return from;
  const auto stream = source.open({.from = from, .verifies_checksums = verifies_checksums});
  GroupReader reader(from, opens_payloads ? GroupReader::Payloads::kOpened : GroupReader::Payloads::kClosed);
  const GroupTracker& tracker = reader.tracker();
  const auto visit_until_reached = [&](const Step& step, const Event& event) {
    return visit(tracker, step, event) && (tracker.inside_group() || !tracker.position().has_reached(until));
  };
  for (EventBatch batch; stream->next(batch, std::chrono::seconds(1)) != PopResult::kClosed;) {
    if (!reader.read(batch, visit_until_reached)) return tracker.position();
  }
  require_reached(tracker.position(), until);
  return tracker.position();
}

void require_reached(const Position& reached, const Position& end) {
  if (reached.has_reached(end)) return;
  throw ConnectionLost("The server ended the binlog stream at {}, before {}.", reached.text(), end.text());
}

}  // namespace rowcast
