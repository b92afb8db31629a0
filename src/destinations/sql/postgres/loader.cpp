#include "loader.h"

#include <fmt/format.h>

namespace rowcast::sql {
namespace {

// Each value is a word, a number or a text in single quotes, so a tuple without its parentheses is a line of
// CSV.
void write_lines(std::string_view tuples, std::string& lines) {
  lines.clear();
  bool is_quoted = false;
  for (std::size_t at = 1; at < tuples.size();) {
    const std::string_view piece = tuples.substr(at, tuples.find(')', at) - at);
    is_quoted ^= std::ranges::count(piece, '\'') % 2 != 0;
    lines.append(piece).push_back(is_quoted ? ')' : '\n');
    at += piece.size() + std::string_view(is_quoted ? ")" : "),(").size();
  }
}

}  // namespace

bool PostgresLoader::Way::is_due() {
  if (left_of_pause_ == 0) return true;
  --left_of_pause_;
  return false;
}

void PostgresLoader::Way::note(bool has_worked) {
  constexpr std::size_t kLongestPause = 256;
  left_of_pause_ = pause_ = has_worked ? 0 : std::min(2 * pause_ + 1, kLongestPause);
}

void PostgresLoader::load(const std::string& insert, const BulkRows& rows) {
  // Fewer rows are not worth a subtransaction or a table, and a larger statement is one huge row.
  constexpr std::size_t kLeastBytes = std::size_t{16} << 10;
  constexpr std::size_t kLeastBytesForTemporary = std::size_t{96} << 10;
  constexpr std::size_t kMostBytes = std::size_t{4} << 20;
  const std::string_view tuples = std::string_view(insert).substr(rows.start, rows.end - rows.start);
  if (tuples.size() >= kLeastBytes && tuples.size() <= kMostBytes) {
    write_lines(tuples, lines_);
    if (rows.are_likely_new && direct_.is_due() && attempt(direct_, "", rows.table, rows, "")) return;
    if (tuples.size() >= kLeastBytesForTemporary && copy_through_temporary(insert, rows)) return;
  }
  connection_.run(insert);
}

// The end of a transaction drops the temporary tables, and DDL may leave them with outdated types.
void PostgresLoader::observe(std::string_view statement) {
  if (!statement.starts_with("INSERT ") && !statement.starts_with("UPDATE ") &&
      !statement.starts_with("DELETE "))
    temporaries_.clear();
}

bool PostgresLoader::copy_through_temporary(const std::string& insert, const BulkRows& rows) {
  constexpr std::size_t kMostTemporaries = 16;  // Each holds locks until the commit.
  const std::string model = fmt::format("SELECT {} FROM {}", rows.columns, rows.table);
  const auto known = temporaries_.find(model);
  const bool exists = known != temporaries_.end();
  if ((!exists && temporaries_.size() == kMostTemporaries) || !through_temporary_.is_due()) return false;
  const std::string name = exists ? known->second : fmt::format("pg_temp.rowcast_{}", ++temporaries_made_);
  const std::string preparation =
      exists ? fmt::format("TRUNCATE {};", name)
             : fmt::format("CREATE TEMPORARY TABLE {} ON COMMIT DROP AS {} WITH NO DATA;", name, model);
  const std::string upsert = fmt::format("INSERT INTO {} ({}) SELECT * FROM {} {};", rows.table, rows.columns,
                                         name, std::string_view(insert).substr(rows.end));
  if (!attempt(through_temporary_, preparation, name, rows, upsert)) return false;
  temporaries_.emplace(model, name);
  return true;
}

bool PostgresLoader::attempt(Way& way, std::string_view before, std::string_view table, const BulkRows& rows,
                             std::string_view after) {
  const bool has_worked =
      connection_.copy_in(fmt::format("SAVEPOINT load; {} COPY {} ({}) FROM STDIN (FORMAT csv, QUOTE '''', "
                                      "NULL 'NULL'); {} RELEASE SAVEPOINT load",
                                      before, table, rows.columns, after),
                          lines_);
  if (!has_worked) connection_.run("ROLLBACK TO SAVEPOINT load; RELEASE SAVEPOINT load");
  way.note(has_worked);
  return has_worked;
}

}  // namespace rowcast::sql
