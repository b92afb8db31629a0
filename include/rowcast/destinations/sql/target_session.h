#pragma once
#include <future>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

struct TargetStatement {
  std::string text;
  TableName subject;                // For a message, if it is refused.
  bool is_compare_and_set = false;  // If it matches no row or is refused, another writer has been there.
};

// The target's open transaction. Statements run on another thread while the next ones are being made, and the
// call that next waits for them throws their failure.
class TargetSession {
 public:
  explicit TargetSession(const Url& url) : url_(url), dialect_(connect(url)), traits_(dialect_->traits()) {}
  TargetSession(const TargetSession&) = delete;
  TargetSession& operator=(const TargetSession&) = delete;
  ~TargetSession();

  // For its SQL. Use idle() for its connection.
  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }
  [[nodiscard]] const Dialect::Traits& traits() const { return traits_; }
  [[nodiscard]] Dialect& idle();

  // Waits only for the statements before these.
  void submit(std::vector<TargetStatement> statements);
  // The same, and then commits. The result is for any thread.
  std::shared_future<void> commit(std::vector<TargetStatement> statements);
  void run(TargetStatement statement);
  // At once, outside the open transaction if DDL would end that.
  void run_beside(const TargetStatement& statement);
  [[nodiscard]] bool is_in_transaction() const { return in_transaction_; }
  void roll_back();
  void throw_if_failed();

 private:
  void start(std::vector<TargetStatement> statements);
  void execute(Dialect& dialect, const TargetStatement& statement) const;

  Url url_;
  std::unique_ptr<Dialect> dialect_;
  std::unique_ptr<Dialect> second_;
  Dialect::Traits traits_;
  bool in_transaction_ = false;
  std::shared_future<void> running_;
};

}  // namespace rowcast::sql
