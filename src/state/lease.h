#pragma once
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>

#include "mysql_state_connection.h"
#include "rowcast/base/ticker.h"
#include "rowcast/state/state_store.h"

namespace rowcast {

// The right to write one client's state in MySQL. It is a named lock, which the server takes away from a
// session that falls silent, and an epoch, which tells a holder that comes back whether another has had it.
class Lease {
 public:
  enum class IfReadOnly { kFail, kWait };

  // If the lease is taken, a standby waits and any other instance throws Error.
  // `checkpoints` is the table with the epoch.
  Lease(const StateConfig& config, std::string checkpoints, IfReadOnly if_read_only);
  ~Lease() { released_ = true; }

  // Runs `work` on the session that holds the lease, and again whenever that is lost on the way.
  // Throws Error once another instance has taken over.
  void use(const std::function<void(MysqlStateConnection&)>& work);
  // Returns at once while no other instance can have taken over.
  void confirm();

  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
  [[noreturn]] void fail_superseded() const;

  // Returns the lock's name as an SQL expression.
  static std::string lock_name(const StateConnection& sql, const StateConfig& config);

 private:
  using Clock = std::chrono::steady_clock;

  void await_lock(IfReadOnly if_read_only);
  bool try_lock();
  void acquire();
  void regain();
  void renew();

  StateConfig config_;
  std::string checkpoints_;
  MysqlStateConnection session_;
  std::string is_own_row_;
  std::uint64_t epoch_ = 0;

  std::mutex session_mutex_;
  std::atomic<Clock::time_point> safe_until_;
  std::atomic<bool> released_ = false;
  std::optional<Ticker> renewer_;
};

}  // namespace rowcast
