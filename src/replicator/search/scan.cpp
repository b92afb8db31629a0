#include "scan.h"

#include "rowcast/mysql/event_listing.h"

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

// Each turn from the listing to the binlog costs two connections, so the binlog is read for ever longer.
void scan_statements(Source& source, Position from, const Position& until,
                     const std::function<void(const GroupTracker&, const Event&)>& visit) {
  constexpr std::uint64_t kFirstTurnBytes = std::uint64_t{1} << 20;
  constexpr std::uint64_t kLongestTurnBytes = std::uint64_t{1} << 30;
  for (std::uint64_t turn_bytes = kFirstTurnBytes; !from.has_reached(until);
       turn_bytes = std::min(4 * turn_bytes, kLongestTurnBytes)) {
    Position end = until;
    if (!from.by_gtid) {
      const ListedStretch listed = pass_over_rows(source, from.at, until.at);
      from = source.position_at(listed.end);
      if (listed.ends_at_statement) end.at = std::min(end.at, {from.at.file, from.at.offset + turn_bytes});
    }
    from =
        Scan{from, end}.run(source, [&](const GroupTracker& tracker, const Step& step, const Event& event) {
          if (step.kind == Step::Kind::kStatement) visit(tracker, event);
          return true;
        });
  }
}

void require_reached(const Position& reached, const Position& end) {
  if (reached.has_reached(end)) return;
  throw ConnectionLost("The server ended the binlog stream at {}, before {}.", reached.text(), end.text());
}

}  // namespace rowcast
