#pragma once
#include <future>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

struct Statement {
  std::string text;
  TableName subject;      // For a message, if it is refused.
  bool is_claim = false;  // If it matches no row or is refused, another writer has been there.
};

// The target's open transaction. Statements run on another thread while the next ones are being made, and the
// call that next waits for them throws their failure.
class Session {
 public:
  explicit Session(const Url& url) : url_(url), dialect_(connect(url)), traits_(dialect_->traits()) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // For its SQL. Use idle() for its connection.
  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }
  [[nodiscard]] const Dialect::Traits& traits() const { return traits_; }
  [[nodiscard]] Dialect& idle();

  // Waits only for the statements before these.
  void submit(std::vector<Statement> statements);
  // The same, and then commits. The result is for any thread.
  std::shared_future<void> commit(std::vector<Statement> statements);
  void run(Statement statement);
  // At once, outside the open transaction if DDL would end that.
  void run_beside(const Statement& statement);
  [[nodiscard]] bool is_in_transaction() const { return in_transaction_; }
  void roll_back();
  void throw_if_failed();

 private:
  void start(std::vector<Statement> statements);
  void execute(Dialect& dialect, const Statement& statement) const;

  Url url_;
  std::unique_ptr<Dialect> dialect_;
  std::unique_ptr<Dialect> second_;
  Dialect::Traits traits_;
  bool in_transaction_ = false;
  std::shared_future<void> running_;
};

}  // namespace rowcast::sql
