#pragma once
#include <set>

#include "rowcast/base/server_version.h"
#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {

// Native text has the source's own collation, under which keys are equal exactly where they are at the
// source.
class MysqlTypes final : public TargetTypes {
 public:
  explicit MysqlTypes(ServerVersion version) : version_(version) {}
  // Asks the server which collations it has.
  void learn(Dialect& connection);

  [[nodiscard]] std::string plain_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] std::string native_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] std::string declaration(const std::string& type, ColumnRole role) const override;
  [[nodiscard]] Column described(std::string_view type) const override;
  [[nodiscard]] std::string named_type(std::string_view name, Dialect& connection) const override;
  [[nodiscard]] bool may_merge_keys(const Column& source, const Column& target) const override;
  [[nodiscard]] bool stays_apart(std::string_view key) const override;
  [[nodiscard]] std::string join_shortfall(const Column& source, Dialect& connection) const override;

  // Returns the `target_type` of one of the target's columns. It is empty if the catalogue may have lost a
  // character of a label.
  [[nodiscard]] std::string type_of(const Column& target) const;

 private:
  [[nodiscard]] Column storable(const Column& source, ColumnRole role) const;
  [[nodiscard]] std::string binary_collation(const Charset* charset) const;
  [[nodiscard]] std::string own_spelling(const std::string& collation) const;
  [[nodiscard]] std::string nearest_collation(const std::string& collation) const;

  ServerVersion version_;
  std::set<std::string> collations_;
};

}  // namespace rowcast::sql
