#include "label_recovery.h"

#include <algorithm>
#include <chrono>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/mysql/labels.h"

namespace rowcast {
namespace {

constexpr std::chrono::milliseconds kFirstSearch(2'000);
constexpr std::chrono::milliseconds kSearchOnNeed(45'000);  // It is below the connection's timeout.

enum class MarkPer { kCharacter, kByte };

// Returns the label with a '?' for each character beyond the BMP, or for each of its bytes.
std::string as_printed(std::string_view label, MarkPer per) {
  std::string printed;
  for (std::size_t at = 0; at < label.size(); ++at) {
    if (static_cast<std::uint8_t>(label[at]) < 0xF0) {
      printed += label[at];
    } else {
      printed.append(per == MarkPer::kByte ? 4 : 1, '?');
      at += 3;
    }
  }
  return printed;
}

bool is_unconfirmed(const Column& column, std::size_t index) {
  return std::ranges::count(column.unconfirmed_labels, index) > 0;
}

// Takes only a label that the server would print as it did.
bool learn_label(Column& column, std::size_t index, const std::string& label) {
  if (!is_unconfirmed(column, index)) return false;
  std::string& printed = column.labels[index];
  if (printed != as_printed(label, MarkPer::kCharacter) && printed != as_printed(label, MarkPer::kByte))
    return false;
  printed = label;
  std::erase(column.unconfirmed_labels, index);
  return true;
}

// Returns what follows SELECT in a query that gives the label from any row that holds it.
std::string search_for(const std::string& table, const Column& column, std::size_t index) {
  const std::string name = quote_identifier(column.name);
  if (column.type == ColumnType::kEnum)
    return fmt::format("CONVERT({0} USING utf8mb4) FROM {1} WHERE {0} + 0 = {2} LIMIT 1", name, table,
                       index + 1);
  // A set's members come in the order of their bits.
  return fmt::format(
      "SUBSTRING_INDEX(SUBSTRING_INDEX(CONVERT({0} USING utf8mb4), ',', BIT_COUNT(({0} + 0) << {2})), ',', "
      "-1) "
      "FROM {1} WHERE ({0} + 0) & (1 << {3}) LIMIT 1",
      name, table, 63 - index, index);
}

class LabelRecovery {
 public:
  LabelRecovery(Connection& connection, const TableName& table, Column& column)
      : connection_(connection), table_(table.quoted()), column_(column) {}

  void recover() {
    column_.unconfirmed_labels = column_.doubtful_labels();
    if (!column_.unconfirmed_labels.empty()) ask_the_type();
    ask_the_rows(column_.unconfirmed_labels, kFirstSearch);
  }

  // Makes one search for each label, all within one time limit.
  void ask_the_rows(const std::vector<std::size_t>& indexes, std::chrono::milliseconds limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    for (const std::size_t index : std::vector(indexes)) {
      const auto left = (deadline - std::chrono::steady_clock::now()) / std::chrono::milliseconds(1);
      if (left <= 0) return;
      const std::string select =
          connection_.version().mariadb
              ? fmt::format("SET STATEMENT max_statement_time = {} / 1000 FOR SELECT ", left)
              : fmt::format("SELECT /*+ MAX_EXECUTION_TIME({}) */ ", left);
      for (const Connection::Row& row : try_query(select + search_for(table_, column_, index)))
        learn_label(column_, index, row.at(0).value_or(""));
    }
  }

 private:
  [[nodiscard]] bool is_set() const { return column_.type == ColumnType::kSet; }

  // A recursive CTE's columns have the types of its first SELECT, so a number that the second one stores
  // comes back as a label. MySQL 5.7 has no CTEs, and MySQL 8 may turn the type into text.
  void ask_the_type() {
    const std::size_t count = column_.unconfirmed_labels.back() + 1;
    const ServerVersion server = connection_.version();
    const std::string limit =
        server.mariadb ? fmt::format("SET STATEMENT max_recursive_iterations = {} FOR ", count + 1) : "";
    for (const Connection::Row& row :
         try_query(fmt::format("{0}WITH RECURSIVE labels (n, label) AS (SELECT 0, t.{1} FROM (SELECT 1) one "
                               "LEFT JOIN {2} t ON FALSE"
                               " UNION ALL SELECT n + 1, {3} FROM labels WHERE n < {4})"
                               " SELECT /*+ SET_VAR(cte_max_recursion_depth = {5}) */ n, CONVERT(label USING "
                               "utf8mb4) FROM labels"
                               " WHERE n > 0",
                               limit, quote_identifier(column_.name), table_, is_set() ? "1 << n" : "n + 1",
                               count, count + 1))) {
      learn_label(column_, number_in(row.at(0)) - 1, row.at(1).value_or(""));
    }
  }

  // A refusal or a timeout leaves the label unconfirmed.
  std::vector<Connection::Row> try_query(const std::string& sql) {
    try {
      return connection_.query(sql);
    } catch (const QueryError& error) {
      log::debug("Cannot ask for the labels of {} in {}: {}", quote_identifier(column_.name), table_,
                 error.what());
      return {};
    }
  }

  static std::size_t number_in(const std::optional<std::string>& cell) {
    return parse_integer<std::size_t>(cell.value_or("")).value_or(0);
  }

  Connection& connection_;
  std::string table_;
  Column& column_;
};

}  // namespace

bool confirm_label(Column& column, std::size_t index, const Column& other) {
  return other.labels.size() == column.labels.size() && !is_unconfirmed(other, index) &&
         learn_label(column, index, other.labels[index]);
}

bool find_label(Connection& connection, const TableName& table, Column& column, std::size_t index) {
  LabelRecovery(connection, table, column).ask_the_rows({index}, kSearchOnNeed);
  return !is_unconfirmed(column, index);
}

void find_held_labels(StreamingConnection& connection, Table& table) {
  for (Column& column : table.columns) {
    for (const std::size_t index : std::vector(column.unconfirmed_labels)) {
      for (const Connection::Row& row :
           connection.query("SELECT " + search_for(table.name.quoted(), column, index)))
        learn_label(column, index, row.at(0).value_or(""));
    }
  }
}

void recover_labels(Connection& connection, Table& table) {
  for (Column& column : table.columns) {
    if (!column.labels.empty()) LabelRecovery(connection, table.name, column).recover();
  }
}

}  // namespace rowcast
