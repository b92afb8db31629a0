#pragma once
#include <libpq-fe.h>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// A session with PostgreSQL that depends on no default of the server, the database or the role.
// It throws what Dialect::execute() throws.
class PostgresConnection {
 public:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  explicit PostgresConnection(const Url& url);

  Result run(const std::string& statement);
  // Runs statements of which one is COPY FROM STDIN. It returns whether all have worked, and never throws.
  [[nodiscard]] bool copy_in(const std::string& statements, std::string_view rows);

 private:
  void log_in(const Url& url);
  void set_up_session();

  std::string shown_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
};

}  // namespace rowcast::sql
