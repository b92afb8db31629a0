#include "client_monitor.h"

#include <utility>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"

namespace rowcast::kafka {
namespace {

// A failed handshake may be one broker that is shutting down, so the others get this long to answer.
constexpr std::chrono::seconds kLoginGrace(2);

const char* remedy_for(rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR__SSL) {
    return "Check kafka.security.protocol, that the trust store holds the broker's authority, that the "
           "broker's certificate bears its host name, and the key store if the broker asks for one.";
  }
  return code == RD_KAFKA_RESP_ERR__AUTHENTICATION
             ? "Check kafka.sasl.mechanism, and the user name and password."
             : "Check the brokers, kafka.bootstrap.servers and kafka.security.protocol.";
}

}  // namespace

void ClientMonitor::note_error(rd_kafka_resp_err_t code, std::string_view text) {
  log::debug("Kafka: {}", text);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;  // It follows an error that says more.
  // With TLS 1.3, a refusal of our certificate comes after the handshake and passes for a broken link.
  if (text.find(" alert ") != std::string_view::npos) code = RD_KAFKA_RESP_ERR__SSL;
  const std::string error = fmt::format("{}. {}", text, remedy_for(code));
  note_cause("The last error was: " + error);
  if (!failed_login_ && (code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL)) {
    const char* const step = code == RD_KAFKA_RESP_ERR__SSL ? "TLS" : "Authentication";
    failed_login_ = {fmt::format("{} with Kafka failed: {}", step, error), Clock::now()};
  }
}

void ClientMonitor::note_cause(std::string sentences) { last_cause_ = {std::move(sentences), Clock::now()}; }

std::string ClientMonitor::explain_stall() const {
  if (!last_cause_ || Clock::now() - last_cause_->time > delivery::StallMonitor::kWarningInterval)
    return remedy_for(RD_KAFKA_RESP_ERR_NO_ERROR);
  return last_cause_->text;
}

void ClientMonitor::check() {
  if (!has_contact_ && failed_login_ && Clock::now() - failed_login_->time > kLoginGrace)
    throw Error("{}", failed_login_->text);
  stalls_.load()->check();
}

void ClientMonitor::pause(std::chrono::milliseconds duration) {
  stalls_.load()->pause(duration);
  check();
}

void ClientMonitor::wake() {
  if (delivery::StallMonitor* const stalls = stalls_.load()) stalls->wake();
}

}  // namespace rowcast::kafka
