#include "foreign_keys.h"

#include <fmt/format.h>

namespace rowcast::sql {

// Only a superuser may turn the keys off. A table cannot be altered while it has checks that are deferred.
std::vector<EnforcedForeignKey> postgres_foreign_keys(Dialect& dialect, const TableName& target_name) {
  const auto text = [&](std::string_view value) { return dialect.literal({Value::Kind::kText, value}); };
  std::vector<EnforcedForeignKey> keys;
  for (const auto& row : dialect.query(fmt::format(
           "SELECT nspname, relname, conname, pg_get_constraintdef(k.oid), obj_description(k.oid, "
           "'pg_constraint') FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON "
           "n.oid = relnamespace WHERE contype = 'f' AND conparentid = 0 AND to_regclass({}) IN (conrelid, "
           "confrelid)",
           text(dialect.qualified(target_name))))) {
    const TableName child{row[0].value_or(""), row[1].value_or("")};
    const std::string table = dialect.qualified(child);
    const std::string name = dialect.quote(row[2].value_or(""));
    keys.push_back(
        {child, fmt::format("SET CONSTRAINTS ALL IMMEDIATE; ALTER TABLE {} DROP CONSTRAINT {}", table, name),
         fmt::format("ALTER TABLE {0} ADD CONSTRAINT {1} {2}; COMMENT ON CONSTRAINT {1} ON {0} IS {3}", table,
                     name, row[3].value_or(""), text(row[4].value_or("")))});
  }
  return keys;
}

}  // namespace rowcast::sql
