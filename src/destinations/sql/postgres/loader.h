#pragma once
#include <map>

#include "connection.h"

namespace rowcast::sql {

// Sends many rows with COPY, which spares the server the parsing of each literal. COPY cannot replace a row,
// so rows that may exist go through a temporary table. After any failure the INSERT runs in its place, and
// reports what is truly wrong.
class PostgresLoader {
 public:
  explicit PostgresLoader(PostgresConnection& connection) : connection_(connection) {}

  void load(const std::string& insert, const BulkRows& rows);
  // It must see every other statement of the session.
  void observe(std::string_view statement);

 private:
  // Each failure in a row doubles the number of statements that go without a try.
  class Way {
   public:
    [[nodiscard]] bool is_due();
    void note(bool has_worked);

   private:
    std::size_t pause_ = 0;
    std::size_t left_of_pause_ = 0;
  };

  bool copy_through_temporary(const std::string& insert, const BulkRows& rows);
  bool attempt(Way& way, std::string_view before, std::string_view table, const BulkRows& rows,
               std::string_view after);

  PostgresConnection& connection_;
  std::string lines_;
  Way direct_;
  Way through_temporary_;
  std::map<std::string, std::string> temporaries_;  // They are found by the query that they were made from.
  std::uint64_t temporaries_made_ = 0;
};

}  // namespace rowcast::sql
