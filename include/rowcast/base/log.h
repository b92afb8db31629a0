#pragma once
#include <fmt/core.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// One line on stderr for each call, from any thread. Control characters are escaped, so that a
// user's name or value cannot forge a line.
namespace rowcast::log {

enum class Level { kDebug, kInfo, kWarn, kError };

void set_level(Level level);
// Makes each line a JSON object.
void use_json();
[[nodiscard]] bool is_json();
void write(Level level, std::string_view message);

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kDebug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarn, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kError, fmt::format(format, std::forward<Args>(args)...));
}

// Logs each text only once, since several parts may read the same option and remark on it.
void warn_once(const std::string& message);

struct Trouble {
  std::string message;
  std::chrono::system_clock::time_point time;
};

// Shows a message in monitoring without logging it. Use it beside a log line that may hold values of rows.
void show_trouble(std::string message);
[[nodiscard]] std::optional<Trouble> last_trouble();

// A warning that monitoring shows too, so it must hold no value of a row.
template <typename... Args>
void trouble(fmt::format_string<Args...> format, Args&&... args) {
  std::string message = fmt::format(format, std::forward<Args>(args)...);
  write(Level::kWarn, message);
  show_trouble(std::move(message));
}

}  // namespace rowcast::log
