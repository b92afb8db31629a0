#include "earlier_messages.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"

namespace rowcast::pulsar {

std::optional<ReplayStart> ReplayStart::parse(std::string_view token) {
  const std::size_t at = token.find('@');
  if (at == std::string_view::npos) return std::nullopt;
  const auto time_ms = parse_integer<std::int64_t>(token.substr(at + 1));
  return time_ms ? std::optional(ReplayStart{std::string(token.substr(0, at)), *time_ms}) : std::nullopt;
}

std::string ReplayStart::resume_token() const { return fmt::format("{}@{}", series, time_ms); }

std::string ReplayStart::label(std::uint64_t number) const { return fmt::format("{}.{}", series, number); }

std::optional<std::uint64_t> ReplayStart::number_in(std::string_view label) const {
  if (label.size() <= series.size() || !label.starts_with(series)) return std::nullopt;
  return parse_integer<std::uint64_t>(label.substr(series.size() + 1));
}

// Where numbers step back, an earlier replay has sent older changes again. A copy from before that place
// would be followed by them, so it cannot stand in for a replayed message.
EarlierMessages::EarlierMessages(PulsarClient& client, const std::string& partition, const ReplayStart& start,
                                 std::uint64_t first_number, delivery::StallMonitor& stalls)
    : start_(start) {
  // The broker may still be storing what the crashed run had sent.
  constexpr std::chrono::milliseconds kQuiet(500);
  std::optional<PulsarClient::MessageId> first;
  const auto scan = client.read_since(partition, start.time_ms);
  for (PulsarClient::Received message;;) {
    stalls.check();
    if (!first && scan->is_at_end()) break;
    if (!scan->next(message, kQuiet)) {
      if (scan->is_at_end()) break;
      continue;
    }
    const auto number = start.number_in(message.label);
    if (!number) continue;
    if (*number <= last_number_) first.reset();
    if (!first && *number >= first_number) first = message.id;
    last_number_ = *number;
  }
  if (!first) return;
  first_ = *first;
  reader_ = client.reread(partition, partition, first);
}

bool EarlierMessages::holds(std::uint64_t number, const PulsarClient::Outgoing& message,
                            const Format& format) {
  constexpr std::chrono::seconds kPatience(10);
  for (PulsarClient::Received stored;
       reader_ && number <= last_number_ && reader_->next(stored, kPatience);) {
    const auto stored_number = start_.number_in(stored.label);
    if (!stored_number || stored.id < first_ || *stored_number < number) continue;
    // A key can be random, so it counts only for a tombstone.
    const bool is_same = stored.value && message.value
                             ? format.same_value(*stored.value, *message.value)
                             : !stored.value && !message.value && stored.key == message.key;
    if (*stored_number == number && is_same) return true;
    break;
  }
  reader_.reset();
  return false;
}

}  // namespace rowcast::pulsar
