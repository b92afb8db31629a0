#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// As a column's `target_type`, this asks for TargetTypes::plain_type(). An empty one asks for native_type().
constexpr std::string_view kPlainType = "(plain)";

// This is the alias of a target's column whose text is an array of floats.
constexpr std::string_view kVectorAlias = "vector";

// The target would change or refuse a value in the column's present type.
class UnfitValue : public TargetRefused {
 public:
  using TargetRefused::TargetRefused;
};

struct IntegerRange {
  static IntegerRange of(const Column& integer);

  std::int64_t least;
  std::uint64_t most;
};

// The column types of one target. A type's text does not say whether the column may be NULL.
class TargetTypes {
 public:
  virtual ~TargetTypes() = default;

  // The plain type holds every value of the source's column. The native one, which new tables get, may not.
  [[nodiscard]] virtual std::string plain_type(const Column& source, ColumnRole role) const = 0;
  [[nodiscard]] virtual std::string native_type(const Column& source, ColumnRole role) const = 0;
  // Returns the type that the column's `target_type` asks for.
  [[nodiscard]] std::string chosen_type(const Column& source, ColumnRole role) const;
  // Returns what follows the name in a column's definition.
  [[nodiscard]] virtual std::string declaration(const std::string& type, ColumnRole /*role*/) const {
    return type;
  }
  // Returns the column that Dialect::describe() gives for a type.
  [[nodiscard]] virtual Column described(std::string_view type) const = 0;
  // Returns the target's spelling of a type in sql_types. Throws Error with the cause if there is none.
  [[nodiscard]] virtual std::string named_type(std::string_view name, Dialect& connection) const = 0;

  // Whether holds() can be false for that column of the target.
  [[nodiscard]] virtual bool is_narrow(const Column& /*target*/) const { return false; }
  [[nodiscard]] virtual bool holds(const Value& /*value*/, const Column& /*target*/) const { return true; }
  // Whether the target's column compares nearly as the source's does, so that a key must pass stays_apart().
  [[nodiscard]] virtual bool may_merge_keys(const Column& /*source*/, const Column& /*target*/) const {
    return false;
  }
  [[nodiscard]] virtual bool stays_apart(std::string_view /*key*/) const { return true; }
  [[nodiscard]] virtual IntegerRange range_of(const Column& target) const { return IntegerRange::of(target); }

  // Returns the type that a column of a foreign key needs in order to join as at the source, and makes what
  // that type needs. The result is empty if the native type serves, or if none does.
  [[nodiscard]] virtual std::string referring_type(const Column& /*source*/,
                                                   TargetSession& /*session*/) const {
    return "";
  }
  // Says how a join on that column of a foreign key differs from the source's. It is empty if it does not.
  [[nodiscard]] virtual std::string join_shortfall(const Column& source, Dialect& connection) const = 0;
};

}  // namespace rowcast::sql
