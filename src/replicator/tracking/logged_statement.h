#pragma once
#include "rowcast/binlog/group_tracker.h"
#include "rowcast/schema/statement.h"

namespace rowcast {

// The statement of a kStatement step, read as its own session wrote it. It borrows from the event.
struct LoggedStatement {
  explicit LoggedStatement(const GroupTracker& tracker);

  [[nodiscard]] std::string publishable_text() const { return publishable_sql(sql, context); }

  // Throws Undeliverable if `parsed` may have garbled names or labels.
  void require_known_charset(const Coordinates& where) const;

  std::string_view sql;
  SessionSettings session;
  StatementContext context;
  Statement parsed;
};

}  // namespace rowcast
