#pragma once
#include "connection.h"

namespace rowcast::sql {

// Sends new rows with COPY. That cannot replace a row, so after any failure the INSERT runs in its place, and
// reports what is truly wrong.
class PostgresLoader {
 public:
  explicit PostgresLoader(PostgresConnection& connection) : connection_(connection) {}

  void load(const std::string& insert, const NewRows& rows);

 private:
  PostgresConnection& connection_;
  std::string lines_;
  // Each failure in a row doubles the number of statements that go without a try.
  std::size_t pause_ = 0;
  std::size_t left_of_pause_ = 0;
};

}  // namespace rowcast::sql
