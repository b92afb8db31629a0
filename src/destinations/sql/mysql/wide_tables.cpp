#include "wide_tables.h"

#include <algorithm>
#include <numeric>

namespace rowcast::sql {
namespace {

constexpr std::size_t kMostPageBytes = 8000;
constexpr std::size_t kMostRowBytes = 65000;
// A value that may be moved out of the page takes at most this much in it.
constexpr std::size_t kReferenceBytes = 41;

bool is_sized_string(const Column& column) {
  return is_text_or_bytes(column.type) && !is_large_object(column.type);
}

// These follow how the server and InnoDB count, closely enough for the margins in the limits.
std::size_t row_bytes_of(const Column& column) {
  constexpr std::size_t kMostScalarBytes = 8;
  constexpr std::size_t kPointerBytes = 12;
  if (is_sized_string(column))
    return column.length.value_or(0) *
               std::size_t{column.charset != nullptr ? column.charset->max_char_bytes() : 4} +
           2;
  if (column.type == ColumnType::kDecimal)
    return decimal_bytes(column.length.value_or(65), column.scale.value_or(0));
  if (has_labels(column.type)) return label_bytes(column.type, column.labels.size());
  if (is_integer(column.type)) return traits_of(column.type).fixed_bytes;
  return is_numeric(column.type) || is_date_or_time(column.type) ? kMostScalarBytes : kPointerBytes;
}

std::size_t page_bytes_of(const Column& column) {
  constexpr std::size_t kMostUnmovedBytes = 257;
  const std::size_t bytes = row_bytes_of(column);
  const bool may_move = is_sized_string(column) ? bytes > kMostUnmovedBytes
                                                : !is_numeric(column.type) && !is_date_or_time(column.type) &&
                                                      !has_labels(column.type);
  return may_move ? kReferenceBytes : bytes;
}

}  // namespace

Table narrowed_for_innodb(Table table) {
  std::size_t page_bytes = table.columns.size() / 8;
  std::size_t row_bytes = page_bytes;
  for (const Column& column : table.columns) {
    page_bytes += page_bytes_of(column);
    row_bytes += row_bytes_of(column);
  }
  const auto fits = [&] { return page_bytes <= kMostPageBytes && row_bytes <= kMostRowBytes; };
  if (fits()) return table;

  Table narrowed = table;
  const std::vector<std::size_t> key = table.row_key();
  for (std::size_t i = table.columns.size(); i-- > 0 && !fits();) {
    Column& column = narrowed.columns[i];
    const bool helps = row_bytes > kMostRowBytes ? row_bytes_of(column) > kReferenceBytes
                                                 : page_bytes_of(column) > kReferenceBytes;
    if (!is_sized_string(column) || !helps || std::ranges::count(key, i) > 0) continue;
    page_bytes -= page_bytes_of(column);
    row_bytes -= row_bytes_of(column);
    column.type = is_text(column.type) ? ColumnType::kText : ColumnType::kBlob;
    column.length.reset();
    column.target_type.clear();
    page_bytes += page_bytes_of(column);
    row_bytes += row_bytes_of(column);
  }
  return fits() ? narrowed : table;
}

std::optional<std::string> for_wider_engine(const std::string& statement, int error) {
  // MariaDB reports too many columns as a table that it cannot create.
  constexpr int kTooWide[] = {1005, 1117, 1118};
  constexpr std::string_view kInnodb = " ENGINE = InnoDB";
  constexpr std::string_view kMyisam = " ENGINE = MyISAM";
  if (std::ranges::count(kTooWide, error) == 0) return std::nullopt;
  const std::size_t engine = statement.rfind(kInnodb);
  if (statement.starts_with("CREATE TABLE") && engine != std::string::npos)
    return std::string(statement).replace(engine, kInnodb.size(), kMyisam);
  const bool grows =
      statement.starts_with("ALTER TABLE") && error != kTooWide[0] && !statement.ends_with(kMyisam);
  return grows ? std::optional(statement + ',' + std::string(kMyisam)) : std::nullopt;
}

}  // namespace rowcast::sql
