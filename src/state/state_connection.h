#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "rowcast/base/text.h"

namespace rowcast {

// A connection to the database that holds the state, which is SQLite or MySQL. Failures throw Error.
class StateConnection {
 public:
  class Row {
   public:
    explicit Row(std::span<const std::optional<std::string>> values) : values_(values) {}

    [[nodiscard]] bool is_null(std::size_t column) const { return !values_[column]; }
    [[nodiscard]] std::string text(std::size_t column) const { return values_[column].value_or(""); }
    [[nodiscard]] std::uint64_t number(std::size_t column) const {
      return parse_integer<std::uint64_t>(text(column)).value_or(0);
    }

   private:
    std::span<const std::optional<std::string>> values_;
  };
  using Visit = std::function<void(const Row&)>;

  virtual ~StateConnection() = default;

  virtual void each(const std::string& sql, const Visit& visit) = 0;
  [[nodiscard]] virtual std::string literal(std::string_view text) const = 0;

  void run(const std::string& sql) {
    each(sql, [](const Row&) {});
  }
  // Returns the one value of a query, or 0 for NULL and for no row.
  std::uint64_t number(const std::string& sql) {
    std::uint64_t value = 0;
    each(sql, [&](const Row& row) { value = row.number(0); });
    return value;
  }
};

}  // namespace rowcast
