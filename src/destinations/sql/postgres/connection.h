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

 private:
  void log_in(const Url& url);
  void set_up_session();

  std::string shown_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
};

}  // namespace rowcast::sql
