#include "watch.h"

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast::kafka {
namespace {

using namespace std::chrono_literals;

// A failed handshake may be one broker that is shutting down, so the others get this long to answer.
constexpr auto kRejectionGrace = 2s;

}  // namespace

std::string Watch::remedy(rd_kafka_resp_err_t code) const {
  if (code == RD_KAFKA_RESP_ERR__SSL) {
    return "Check kafka.security.protocol, that the trust store holds the broker's authority, that the "
           "broker's certificate bears its host name, and the key store if the broker asks for one.";
  }
  if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION) {
    return "Check the brokers, kafka.bootstrap.servers and kafka.security.protocol.";
  }
  return "Check kafka.sasl.mechanism, and the user name and password.";
}

void Watch::note_error(rd_kafka_resp_err_t code, std::string_view text) {
  log::debug("Kafka: {}", text);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;  // It follows an error that says more.
  // With TLS 1.3, a refusal of our certificate comes after the handshake and passes for a broken link.
  if (text.find(" alert ") != std::string_view::npos) code = RD_KAFKA_RESP_ERR__SSL;
  last_error_ = fmt::format("{}. {}", text, remedy(code));
  last_error_at_ = Clock::now();
  if (!rejection_ && (code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL)) {
    const char* const step = code == RD_KAFKA_RESP_ERR__SSL ? "TLS" : "Authentication";
    rejection_ = {fmt::format("{} with Kafka failed: {}", step, last_error_), last_error_at_};
  }
}

std::string Watch::last_error() const {
  if (last_error_.empty() || Clock::now() - last_error_at_ > delivery::StallMonitor::kWarningInterval) {
    return remedy(RD_KAFKA_RESP_ERR_NO_ERROR);
  }
  return "The last error was: " + last_error_;
}

void Watch::check() {
  if (!contacted_ && rejection_ && Clock::now() - rejection_->time > kRejectionGrace)
    throw Error("{}", rejection_->message);
  stalls_.check();
}

void Watch::pause(std::chrono::milliseconds duration) {
  stalls_.pause(duration);
  check();
}

}  // namespace rowcast::kafka
