#include "lease.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/retry_loop.h"

namespace rowcast {
namespace {

constexpr std::chrono::seconds kLeaseTerm(5);
constexpr std::chrono::seconds kLeaseRenewal(1);
constexpr std::uint64_t kMysqlStateFormat = 1;

}  // namespace

Lease::Lease(const StateConfig& config, std::string checkpoints, IfReadOnly if_read_only)
    : config_(config),
      checkpoints_(std::move(checkpoints)),
      session_(config.servers),
      is_own_row_("client_id = " + session_.literal(config.client_id)),
      safe_until_(Clock::now()) {
  await_lock(if_read_only);
  acquire();
  if (config.stands_by) log::info("This instance leads for the client_id \"{}\".", config.client_id);
  renewer_.emplace(kLeaseRenewal, [this] { renew(); });
}

// The server limits a name to 64 characters.
std::string Lease::lock_name(const StateConnection& sql, const StateConfig& config) {
  return fmt::format("CONCAT('rowcast:', LEFT(SHA2({}, 256), 48))",
                     sql.literal(config.database + '\n' + config.client_id));
}

void Lease::await_lock(IfReadOnly if_read_only) {
  bool is_standing_by = false;
  const auto attempt = [&] {
    while (!try_lock()) {
      if (!config_.stands_by) {
        throw Error(
            "Another rowcast is running with the client_id \"{}\" and its state in {}. Stop that one, give "
            "this one its own client_id, or make this one a standby with --ha.",
            config_.client_id, quote_identifier(config_.database));
      }
      if (!std::exchange(is_standing_by, true))
        log::info("Standing by: another instance leads for the client_id \"{}\".", config_.client_id);
    }
  };
  RetryLoop retries(kLeaseRenewal);
  try {
    retries.run<ConnectionLost>(attempt, [&](const std::exception& loss, RetryLoop::Pause) {
      if (is_standing_by || retries.failures() > 1) return log::debug("{}", loss.what());
      if (if_read_only == IfReadOnly::kFail) throw;
      log::trouble("{} The position is saved there, so rowcast waits.", loss.what());
    });
  } catch (const QueryError& refusal) {
    throw Error("Cannot write the state in {0}: {1}. GRANT ALL ON {0}.* to the account.",
                quote_identifier(config_.database), refusal.what());
  }
}

bool Lease::try_lock() {
  // A lock on a replica would keep no one from the primary.
  session_.run(fmt::format("DELETE FROM {} WHERE FALSE", checkpoints_));
  session_.run(fmt::format("SET SESSION wait_timeout = {0}, net_write_timeout = {0}", kLeaseTerm.count()));
  if (session_.number(fmt::format("SELECT GET_LOCK({}, 1)", lock_name(session_, config_))) == 1) return true;
  session_.disconnect();
  return false;
}

void Lease::acquire() {
  const std::uint64_t format =
      session_.number(fmt::format("SELECT format FROM {} WHERE {}", checkpoints_, is_own_row_));
  if (format > kMysqlStateFormat) {
    throw Error(
        "The state in {} has format {}, written by a newer version of rowcast. Run the newer version.",
        checkpoints_, format);
  }
  session_.run(
      fmt::format("INSERT INTO {} VALUES ({}, {}, 1, NULL) ON DUPLICATE KEY UPDATE epoch = epoch + 1",
                  checkpoints_, session_.literal(config_.client_id), kMysqlStateFormat));
  epoch_ = session_.number(fmt::format("SELECT epoch FROM {} WHERE {}", checkpoints_, is_own_row_));
}

// The lock may still be with this instance's own lost session.
void Lease::regain() {
  const bool locked = try_lock();
  if (session_.number(fmt::format("SELECT epoch FROM {} WHERE {}", checkpoints_, is_own_row_)) > epoch_) {
    session_.disconnect();
    fail_superseded();
  }
  if (!locked) {
    session_.disconnect();
    throw ConnectionLost("The lease on the state is still held by another session.");
  }
  session_.run(fmt::format("UPDATE {} SET epoch = {} WHERE {}", checkpoints_, epoch_, is_own_row_));
}

void Lease::use(const std::function<void(MysqlStateConnection&)>& work) {
  const std::lock_guard lock(session_mutex_);
  const auto attempt = [&] {
    if (!session_.is_connected()) regain();
    const Clock::time_point asked = Clock::now();
    work(session_);
    safe_until_ = asked + kLeaseTerm - kLeaseRenewal;
  };
  // The pauses stay short, because a standby may take the lock once the server is back.
  RetryLoop retries(std::chrono::milliseconds(250));
  try {
    retries.run<ConnectionLost>(attempt, [&](const std::exception& loss, RetryLoop::Pause) {
      if (released_) throw;
      if (retries.failures() == 1) log::trouble("{} Waiting for the state's server.", loss.what());
    });
  } catch (...) {
    session_.disconnect();  // This undoes an open transaction.
    throw;
  }
}

void Lease::confirm() {
  if (Clock::now() >= safe_until_.load()) use([](MysqlStateConnection& session) { session.run("DO 1"); });
}

void Lease::fail_superseded() const {
  throw Error(
      "Another instance has taken over the client_id \"{}\", so this one stops. With --ha it can start again "
      "as a standby.",
      config_.client_id);
}

void Lease::renew() {
  try {
    use([](MysqlStateConnection& session) { session.run("DO 1"); });
  } catch (const Error&) {
    safe_until_ = Clock::now();  // This makes confirm() meet the same failure.
  }
}

}  // namespace rowcast
