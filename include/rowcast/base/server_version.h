#pragma once
#include <cstdint>
#include <string_view>

namespace rowcast {

struct ServerVersion {
  bool mariadb = false;
  std::uint32_t number = 0;  // Versioned comments count alike: 8.4.2 is 80402.

  // Reads text such as "8.4.2" or "10.11.6-MariaDB-log".
  static ServerVersion parse(std::string_view text);

  [[nodiscard]] bool generates_keys() const { return !mariadb && number >= 80030; }
  // Whether MySQL's rows have a hidden column for each functional key part.
  [[nodiscard]] bool logs_key_expressions() const { return !mariadb && number < 80018; }
  bool operator==(const ServerVersion&) const = default;
};

}  // namespace rowcast
