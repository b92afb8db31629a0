#pragma once
#include <future>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

struct TargetStatement {
  std::string text;
  TableName subject;                // A refusal names this table.
  bool is_compare_and_set = false;  // If it matches no row or is refused, another writer has been there.
  std::optional<BulkRows> bulk_rows;
};

// The target's open transaction. Statements run on another thread while the next ones are being made, and the
// call that next waits for them throws their failure.
class TargetSession {
 public:
  explicit TargetSession(const Url& url) : url_(url), dialect_(connect(url)) {}
  TargetSession(const TargetSession&) = delete;
  TargetSession& operator=(const TargetSession&) = delete;
  ~TargetSession();

  // dialect() only makes SQL. idle() waits for the running statements, and so also gives the connection.
  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }
  [[nodiscard]] const DialectKind& kind() const { return *url_.dialect; }
  [[nodiscard]] Dialect& idle();

  // Starts the statements, after waiting for the earlier ones.
  void submit(std::vector<TargetStatement> statements);
  // Starts the statements and a commit. Any thread may wait for the result.
  std::shared_future<void> commit(std::vector<TargetStatement> statements);
  void run(TargetStatement statement);
  // Runs a statement at once, and outside the open transaction if DDL would end that.
  void run_beside(const TargetStatement& statement);
  [[nodiscard]] bool is_in_transaction() const { return in_transaction_; }
  void roll_back();
  void throw_if_failed();

  // There is one savepoint, and a commit ends it. Without one, the last two do nothing.
  void set_savepoint();
  void roll_back_to_savepoint();
  void release_savepoint();

 private:
  void begin_before(std::vector<TargetStatement>& statements);
  void start(std::vector<TargetStatement> statements);
  void execute(Dialect& dialect, const TargetStatement& statement) const;

  Url url_;
  std::unique_ptr<Dialect> dialect_;
  std::unique_ptr<Dialect> second_;
  bool in_transaction_ = false;
  bool has_savepoint_ = false;
  std::shared_future<void> running_;
};

}  // namespace rowcast::sql
