#pragma once
#include <memory>
#include <optional>
#include <string>

#include "pulsar_client.h"
#include "rowcast/delivery/stall_monitor.h"
#include "rowcast/formats/format.h"

namespace rowcast::pulsar {

// Where a run's messages can be found again. It is kept with the checkpoint.
struct ReplayStart {
  std::string series;        // It is the same for all runs that go on from one state.
  std::int64_t time_ms = 0;  // No message after the checkpoint was published before this.

  static std::optional<ReplayStart> parse(std::string_view token);
  [[nodiscard]] std::string resume_token() const;
  // The value of a message's property that gives its place in the series.
  [[nodiscard]] std::string label(std::uint64_t number) const;
  // Empty for a message of another series.
  [[nodiscard]] std::optional<std::uint64_t> number_in(std::string_view label) const;
};

// The messages that a run which crashed has left in one partition after its last checkpoint.
//
// A replayed message is left out only on proof: the partition's next message of the series has the same
// number and the same content. At the first difference, or at the end, all the rest is sent. Whatever has
// happened to the state, the options or the partitions can thus cause a repeat, but never a loss.
class EarlierMessages {
 public:
  // Reads the partition from `start` on. Throws PulsarFailure.
  EarlierMessages(PulsarClient& client, const std::string& partition, const ReplayStart& start,
                  std::uint64_t first_number, delivery::StallMonitor& stalls);

  // Takes each replayed message of the partition in order. Once it returns false it always will.
  [[nodiscard]] bool holds(std::uint64_t number, const PulsarClient::Outgoing& message, const Format& format);

 private:
  ReplayStart start_;
  std::unique_ptr<PulsarClient::Receiver> reader_;
  PulsarClient::MessageId first_{};
  std::uint64_t last_number_ = 0;
};

}  // namespace rowcast::pulsar
