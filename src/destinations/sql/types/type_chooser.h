#pragma once
#include <map>

#include "../rows/value_guard.h"
#include "rowcast/destinations/sql/copy.h"
#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {

// Tables that users or earlier releases made have plain types, and none of the source's indexes or comments.
enum class TableStyle { kPlain, kNative };

// Gives the columns of the source's definitions their `target_type`. A column that the copy has already keeps
// its type, for as long as the source's does.
class TypeChooser {
 public:
  // Both must outlive it. Throws Error for a rule of sql_types that the target cannot follow.
  TypeChooser(const CopyConfig& config, TargetSession& session);

  // `present` is the copy's table, or null. These throw Error for a rule that does not suit a column.
  [[nodiscard]] Table typed(Table source, const Table* present, TableStyle style) const;
  [[nodiscard]] DdlChange typed(DdlChange change, const Table* present, TableStyle style) const;

  // Throws Error if the rule for that column, if any, names a type that can take none of its values.
  void check_rule(const Table& source, const Column& column) const;
  // Returns the type that takes a value which the column's native one does not. Throws TargetRefused if the
  // present type was asked for.
  [[nodiscard]] std::string wider_type(const Table& source, const ValueGuard::Misfit& misfit) const;

 private:
  [[nodiscard]] const TargetTypes& types() const { return session_.dialect().types(); }
  [[nodiscard]] const Column* present_column(const Table& source, const Column& column,
                                             const Table* present) const;
  [[nodiscard]] std::string ruled_type(const Table& source, const Column& column) const;
  [[nodiscard]] std::string default_type(const Table& source, const Column& column, TableStyle style) const;
  [[nodiscard]] std::string new_type(const Table& source, const Column& column, TableStyle style) const;
  [[nodiscard]] std::string kept_type(const Table& source, const Column& column, const Column& present,
                                      TableStyle style) const;
  [[nodiscard]] std::string altered_type(const DdlChange& change, const Column& before, const Column& after,
                                         const Column& present, TableStyle style) const;
  [[nodiscard]] bool holds_fill(const Column& column) const;

  const CopyConfig& config_;
  TargetSession& session_;
  std::map<std::string, std::string> spellings_;  // The target spells each rule's type like this.
};

}  // namespace rowcast::sql
