#include "loader.h"

#include <fmt/format.h>

namespace rowcast::sql {
namespace {

// Each value is NULL or stands in single quotes, so a tuple without its parentheses is a line of CSV.
void write_lines(std::string_view tuples, std::string& lines) {
  lines.resize(tuples.size());
  char* out = lines.data();
  bool is_quoted = false;
  for (std::size_t at = 1; at < tuples.size(); ++at) {
    const char c = tuples[at];
    is_quoted ^= c == '\'';
    *out++ = c;
    if (c != ')' || is_quoted) continue;
    out[-1] = '\n';
    at += std::string_view(",(").size();
  }
  lines.resize(static_cast<std::size_t>(out - lines.data()));
}

}  // namespace

void PostgresLoader::load(const std::string& insert, const NewRows& rows) {
  // Fewer rows are not worth a subtransaction, and a larger statement is one huge row.
  constexpr std::size_t kLeastBytes = std::size_t{16} << 10;
  constexpr std::size_t kMostBytes = std::size_t{2} << 20;
  constexpr std::size_t kLongestPause = 256;
  const std::string_view tuples = std::string_view(insert).substr(rows.start, rows.end - rows.start);
  const bool is_suitable = tuples.size() >= kLeastBytes && tuples.size() <= kMostBytes;
  if (is_suitable && left_of_pause_ > 0) {
    --left_of_pause_;
  } else if (is_suitable) {
    write_lines(tuples, lines_);
    const std::string statements = fmt::format(
        "SAVEPOINT load; COPY {} FROM STDIN (FORMAT csv, QUOTE '''', NULL 'NULL'); RELEASE SAVEPOINT load",
        rows.destination);
    if (connection_.copy_in(statements, lines_)) {
      pause_ = 0;
      return;
    }
    connection_.run("ROLLBACK TO SAVEPOINT load; RELEASE SAVEPOINT load");
    left_of_pause_ = pause_ = std::min(2 * pause_ + 1, kLongestPause);
  }
  connection_.run(insert);
}

}  // namespace rowcast::sql
