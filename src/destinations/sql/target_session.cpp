#include "rowcast/destinations/sql/target_session.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "rowcast/io/failpoint.h"

namespace rowcast::sql {

TargetSession::~TargetSession() {
  if (running_.valid()) running_.wait();
}

Dialect& TargetSession::idle() {
  if (running_.valid()) std::exchange(running_, {}).get();
  return *dialect_;
}

void TargetSession::throw_if_failed() {
  if (running_.valid() && running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    (void)idle();
}

void TargetSession::execute(Dialect& dialect, const TargetStatement& statement) const {
  try {
    if (statement.bulk_rows) return dialect.load(statement.text, *statement.bulk_rows);
    if (dialect.execute(statement.text) > 0 || !statement.is_compare_and_set) return;
  } catch (const TargetRefused& refusal) {
    if (!statement.is_compare_and_set) {
      throw TargetRefused(
          "{} refused {}: {}", url_.shown(),
          statement.subject.table.empty() ? "a statement" : "a change to " + statement.subject.quoted(),
          refusal.what());
    }
    throw EntryChanged("Cannot save the position in {}: {}.", url_.shown(), refusal.what());
  }
  throw EntryChanged("Another instance has moved the position in {}.", url_.shown());
}

void TargetSession::start(std::vector<TargetStatement> statements) {
  (void)idle();
  running_ = std::async(std::launch::async, [this, all = std::move(statements)] {
               for (const TargetStatement& statement : all) {
                 if (statement.text == kind().transactions.commit) failpoint("sql-before-commit");
                 execute(*dialect_, statement);
               }
             }).share();
}

void TargetSession::begin_before(std::vector<TargetStatement>& statements) {
  const std::string_view begin = kind().transactions.begin;
  if (!begin.empty() && !std::exchange(in_transaction_, true))
    statements.insert(statements.begin(), {std::string(begin)});
}

void TargetSession::submit(std::vector<TargetStatement> statements) {
  if (statements.empty()) return;
  begin_before(statements);
  start(std::move(statements));
}

std::shared_future<void> TargetSession::commit(std::vector<TargetStatement> statements) {
  begin_before(statements);
  if (std::exchange(in_transaction_, false)) statements.push_back({std::string(kind().transactions.commit)});
  has_savepoint_ = false;
  start(std::move(statements));
  return running_;
}

void TargetSession::run(TargetStatement statement) {
  submit({std::move(statement)});
  (void)idle();
}

void TargetSession::run_beside(const TargetStatement& statement) {
  if (statement.text.empty()) return;
  if (!kind().ddl_commits) return run(statement);
  if (!in_transaction_) return execute(idle(), statement);
  if (!second_) second_ = connect(url_);
  execute(*second_, statement);
}

void TargetSession::roll_back() {
  if (running_.valid()) std::exchange(running_, {}).wait();
  has_savepoint_ = false;
  if (std::exchange(in_transaction_, false)) dialect_->execute(std::string(kind().transactions.roll_back));
}

void TargetSession::set_savepoint() {
  has_savepoint_ = !kind().transactions.set_savepoint.empty();
  if (has_savepoint_) run({std::string(kind().transactions.set_savepoint)});
}

void TargetSession::roll_back_to_savepoint() {
  if (has_savepoint_) run({std::string(kind().transactions.roll_back_to_savepoint)});
}

void TargetSession::release_savepoint() {
  if (std::exchange(has_savepoint_, false)) run({std::string(kind().transactions.release_savepoint)});
}

}  // namespace rowcast::sql
