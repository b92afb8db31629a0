#include "rowcast/destinations/sql/copy.h"

#include <algorithm>

#include "row_writer.h"
#include "tables.h"
#include "versions.h"

namespace rowcast::sql {

struct Copy::Parts {
  // Binds to the target's table only when a row comes, and again after DDL.
  class Writer final : public TableWriter {
   public:
    Writer(Copy& copy, std::shared_ptr<const Plan> plan, WriteRules rules, bool guessed)
        : copy_(copy),
          parts_(*copy.parts_),
          plan_(std::move(plan)),
          rules_(std::move(rules)),
          guessed_(guessed) {}

    std::uint64_t stored_version(std::uint64_t version) override {
      if (generation_ != parts_.tables.generation()) {
        auto target = parts_.tables.prepare(*plan_->table, guessed_);
        if (!copy_.session_.traits().has_transactions && !copy_.config_.is_bystander) {
          copy_.send();
          offset_ = parts_.versions.offset_for(target->shape.name, version, parts_.tables.generation());
        }
        rows_.emplace(copy_.session_.dialect(), plan_, std::move(target), copy_.config_, rules_);
        generation_ = parts_.tables.generation();
      }
      return version + offset_;
    }

    void write(const RowMap& row, std::uint64_t version, Mode mode) override {
      const std::uint64_t stored = stored_version(version);
      rows_->write(row, stored, mode, parts_.batch);
      ++parts_.uncommitted_rows;
      if (parts_.batch.bytes() >= copy_.config_.batch_bytes) copy_.send();
    }

   private:
    Copy& copy_;
    Parts& parts_;
    std::shared_ptr<const Plan> plan_;
    WriteRules rules_;
    bool guessed_;
    std::optional<RowWriter> rows_;
    std::uint64_t generation_ = 0;
    std::uint64_t offset_ = 0;
  };

  Tables tables;
  Versions versions;
  Batch batch;
  std::uint64_t uncommitted_rows = 0;
};

Copy::Copy(CopyConfig config)
    : config_(std::move(config)),
      session_(config_.url),
      book_(session_, !config_.is_bystander),
      parts_(new Parts{Tables(config_, session_, book_), Versions(session_, book_)}) {}

Copy::~Copy() = default;

void Copy::continue_series(std::string name) { parts_->versions.continue_series(std::move(name)); }

std::shared_ptr<const TargetTable> Copy::find(const TableName& source) { return parts_->tables.find(source); }

std::shared_ptr<const TargetTable> Copy::prepare(const Table& source, bool guessed) {
  return parts_->tables.prepare(source, guessed);
}

std::unique_ptr<TableWriter> Copy::open(std::shared_ptr<const Plan> plan, WriteRules rules, bool guessed) {
  return std::make_unique<Parts::Writer>(*this, std::move(plan), std::move(rules), guessed);
}

void Copy::truncate(const TableName& source) {
  const auto target = find(source);
  if (!target) return;
  const Dialect& dialect = session_.dialect();
  parts_->batch.add(dialect.qualified(target->shape.name), {dialect.delete_all(target->shape.name), source});
}

bool Copy::start_snapshot(const Table& source, bool is_whole) {
  const auto target = source.columns.empty() ? find(source.name) : prepare(source);
  const bool empties = target && is_whole && target->shape.row_key().empty();
  if (empties) truncate(source.name);
  return empties;
}

void Copy::follow(const DdlChange& change, std::string_view sql, const std::string& id) {
  send();
  parts_->tables.follow(change, sql, id);
}

void Copy::wish(const TableName& source) { parts_->tables.journal().wishes.push_back(source); }

std::vector<TableName> Copy::take_wishes() { return std::exchange(parts_->tables.journal().wishes, {}); }

std::uint64_t Copy::uncommitted_rows() const { return parts_->uncommitted_rows; }

void Copy::discard() {
  parts_->batch.clear();
  parts_->tables.forget();
}

void Copy::send() { session_.submit(parts_->batch.take(session_.traits().statement_bytes)); }

std::shared_future<void> Copy::commit(std::vector<Statement> claims) {
  std::vector<Statement> statements = parts_->batch.take(session_.traits().statement_bytes);
  std::ranges::move(claims, std::back_inserter(statements));
  std::ranges::move(parts_->tables.journal().settle(), std::back_inserter(statements));
  parts_->uncommitted_rows = 0;
  return session_.commit(std::move(statements));
}

}  // namespace rowcast::sql
