#pragma once
#include <pulsar/Logger.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace rowcast {

// libpulsar has one log for the whole process, which would go to stdout. This passes its warnings to the
// newest client. It also learns of refusals there, since the library's results do not always tell them
// from an outage.
class LibraryLog {
 public:
  using Clock = std::chrono::steady_clock;
  struct RefusedLogin {
    std::string sentences;  // They give the cause and the fix.
    Clock::time_point since;
  };

  // It is never destroyed, since the library's threads may log while the process ends.
  static LibraryLog& instance() {
    static auto* const log = new LibraryLog();
    return *log;
  }

  // Returns a factory for the configuration of a new client, which takes it over.
  pulsar::LoggerFactory* serve_client(std::function<void(std::string_view)> write) {
    const std::lock_guard lock(mutex_);
    write_ = std::move(write);
    refused_login_.reset();
    has_logged_in_ = false;
    return new Factory();
  }

  // Empty once any broker has accepted the client.
  std::optional<RefusedLogin> refused_login() {
    const std::lock_guard lock(mutex_);
    return has_logged_in_ ? std::nullopt : refused_login_;
  }

  // Gives the broker's last error since the previous call, or else nothing.
  std::string take_broker_error() {
    const std::lock_guard lock(mutex_);
    return std::exchange(broker_error_, {});
  }

 private:
  class Lines final : public pulsar::Logger {
   public:
    // A broker's answer to a login shows only at the debug level.
    bool isEnabled(Level level) override { return level >= LEVEL_WARN || !instance().has_logged_in_; }
    void log(Level level, int /*line*/, const std::string& message) override {
      instance().take(level, message);
    }
  };
  class Factory final : public pulsar::LoggerFactory {
   public:
    pulsar::Logger* getLogger(const std::string& /*file*/) override { return new Lines(); }
  };

  void take(pulsar::Logger::Level level, std::string_view line) {
    const std::lock_guard lock(mutex_);
    if (line.ends_with("incoming command: CONNECTED")) {
      has_logged_in_ = true;
    } else if (line.ends_with("incoming command: ERROR")) {
      refuse("the broker refuses the login. Check pulsar_token, which may be missing, wrong or expired.");
    } else if (line.find("certificate verify failed") != std::string_view::npos) {
      refuse("the broker's certificate cannot be verified. Check pulsar_tls_ca and the URL's host name.");
    } else if (line.find("Failed to establish connection") != std::string_view::npos) {
      refused_login_.reset();
    }
    constexpr std::string_view kBrokerError = "Received error response from server: ";
    if (const std::size_t at = line.find(kBrokerError); at != std::string_view::npos) {
      const std::string_view error = line.substr(at + kBrokerError.size());
      broker_error_ = error.substr(0, error.rfind(" -- req_id"));
    }
    if (level >= pulsar::Logger::LEVEL_WARN) write_(line);
  }

  void refuse(const char* sentences) {
    refused_login_ = {sentences, refused_login_ ? refused_login_->since : Clock::now()};
  }

  std::mutex mutex_;
  std::function<void(std::string_view)> write_;
  std::atomic<bool> has_logged_in_ = false;
  std::optional<RefusedLogin> refused_login_;
  std::string broker_error_;
};

}  // namespace rowcast
