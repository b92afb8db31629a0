#include "rowcast/destinations/sql/dialect_kind.h"

// One line registers a dialect. Its folder defines `const DialectKind& NAME_dialect()`.
// clang-format off
#define ROWCAST_SQL_DIALECTS(DIALECT) \
  DIALECT(mysql)                      \
  DIALECT(postgres)                   \
  DIALECT(sqlite)                     \
  DIALECT(clickhouse)
// clang-format on

namespace rowcast::sql {

#define ROWCAST_DECLARE_DIALECT(name) const DialectKind& name##_dialect();
#define ROWCAST_LIST_DIALECT(name) &name##_dialect(),

ROWCAST_SQL_DIALECTS(ROWCAST_DECLARE_DIALECT)

std::span<const DialectKind* const> registered_dialects() {
  static const DialectKind* const dialects[] = {ROWCAST_SQL_DIALECTS(ROWCAST_LIST_DIALECT)};
  return dialects;
}

}  // namespace rowcast::sql
