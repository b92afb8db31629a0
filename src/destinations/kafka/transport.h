#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "exactly_once.h"
#include "rowcast/delivery/transport.h"
#include "session.h"

namespace rowcast::kafka {

// Each connection is a session of one librdkafka producer.
class Transport final : public delivery::Transport {
 public:
  // Throws Error if librdkafka rejects the settings.
  explicit Transport(Settings settings);

  [[nodiscard]] Traits traits() const override;
  void connect(delivery::Outcomes& outcomes, delivery::StallMonitor& stalls) override;
  void send(delivery::PendingMessage& message) override;
  void flush() override;
  void expedite() override { session().expedite(); }
  void poll() override;
  void disconnect() noexcept override;
  [[nodiscard]] std::string explain_stall() override { return monitor_.explain_stall(); }
  [[nodiscard]] delivery::Transactions* transactions() override;

 private:
  struct OpenRoute {
    Topic* topic = nullptr;
    std::size_t size_limit = 0;
  };

  [[nodiscard]] Session& session() { return session_.value(); }
  void open_route(const delivery::PendingMessage& message);
  template <typename Step>
  void wind_down_if_interrupted(const Step& step);

  const Settings settings_;
  ClientMonitor monitor_;
  Refusals refusals_;
  Limits limits_;
  std::optional<Session> session_;
  std::optional<ExactlyOnce> exactly_once_;
  delivery::Outcomes* outcomes_ = nullptr;
  std::vector<OpenRoute> routes_;  // They belong to the batch in hand.
};

}  // namespace rowcast::kafka
