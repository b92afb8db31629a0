#include "row_gatherer.h"

#include <algorithm>

namespace rowcast {
namespace {

// The server quotes the name as the session's sql_mode has it, which can change within a transaction.
std::string savepoint_name(std::string quoted) {
  std::erase_if(quoted, [](char c) { return c == '`' || c == '"'; });
  return fold_case(quoted);
}

bool ends_statement(const Event& rows) {
  constexpr std::size_t kFlagsAt = 6;
  return rows.body.size() > kFlagsAt && (rows.body[kFlagsAt] & 1) != 0;
}

// A consumer that merges updates would keep the column's old value. An image that also lacks ordinary columns
// is partial because the user has asked for that.
void require_generated_columns(const CapturedTable& captured, const RowsEvent& rows) {
  if (rows.kind != RowKind::kUpdate) return;
  const auto has = [](Bytes bitmap, std::size_t column) {
    return column / 8 < bitmap.size() && (bitmap[column / 8] >> column % 8 & 1) != 0;
  };
  const Table& table = *captured.plan.table;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].generated && !(has(rows.before_columns, i) && has(rows.after_columns, i))) return;
  }
  for (const std::size_t column : captured.omissible_columns) {
    if (has(rows.after_columns, column)) continue;
    throw Undeliverable(
        "This release of MariaDB has left the generated column {0}.{1} out of an UPDATE, so its new value is "
        "unknown. Add "
        "{0}.{1} to exclude_columns, at least until the server is upgraded to a release that logs it, such "
        "as 11.8.10.",
        table.name.quoted(), quote_identifier(table.columns[column].name));
  }
}

}  // namespace

void RowGatherer::begin(std::uint64_t first_offset) {
  transaction_.clear();
  ++serial_;
  first_offset_ = first_offset;
  mapped_.clear();
  only_wrote_state_.reset();
  savepoints_.clear();
  query_.reset(spool_config_.memory_bytes);
  inflated_.reset(spool_config_.memory_bytes);
  tables_.trim();
}

void RowGatherer::take(const GroupTracker& tracker, const Step& step, const Event& event) {
  switch (step.kind) {
    case Step::Kind::kTableMap: {
      if (std::exchange(statement_ended_, false)) mapped_.clear();
      if (mapped_.empty()) owes_query_ = keeps_queries_;
      const TableMapHead head = read_table_map_head(event.body);
      mapped_.emplace_back(head.table_id, &tables_.find(head, event.body));
      only_wrote_state_ = only_wrote_state_.value_or(true) && mapped_.back().second->is_state;
      break;
    }
    case Step::Kind::kRows:
      statement_ended_ = ends_statement(event);
      // An XA transaction is wanted or not by where it commits.
      if (event.offset >= first_offset_ || tracker.group().prepares_xa) take_rows(tracker, event);
      if (statement_ended_) query_.clear();
      break;
    case Step::Kind::kRowsQuery:
      query_.clear();
      if (keeps_queries_) query_.append(read_rows_query(event));
      break;
    case Step::Kind::kSavepoint:
      savepoints_.push_back(
          {savepoint_name(tracker.name()), transaction_.spool.size(), transaction_.row_events});
      break;
    case Step::Kind::kRollbackToSavepoint:
      roll_back_to(tracker);
      break;
    default:
      break;
  }
}

void RowGatherer::take_rows(const GroupTracker& tracker, const Event& event) {
  TableCache::Entry& table = mapped_table(event);
  take_cascades(table, tracker, event);
  if (!table.wanted) return tables_.note_ignored_rows(table);
  if (!tables_.is_current(table)) tables_.refresh(table, tracker.server(), Place::of(tracker, event));
  if (table.has_unconfirmed_labels) tables_.confirm_labels(table, event, Place::of(tracker, event));
  CapturedTable& captured = *table.captured;
  if (!has_rows_to_deliver(captured, tracker, event)) return;
  if (!captured.omissible_columns.empty())
    require_generated_columns(captured, read_rows_event(event.header.type, event.body, inflated_));
  spool_rows(table.captured, event);
}

void RowGatherer::take_cascades(TableCache::Entry& table, const GroupTracker& tracker, const Event& event) {
  const std::shared_ptr<CapturedTable>& cascading = tables_.cascading(table, tracker, event);
  if (!cascading) return;
  const RowsEvent rows = read_rows_event(event.header.type, event.body, inflated_);
  if (rows.kind == RowKind::kInsert || !rows.checks_foreign_keys ||
      (rows.logs_cascades && !tracker.server().mariadb))
    return;
  if (has_rows_to_deliver(*cascading, tracker, event)) spool_rows(cascading, event);
}

void RowGatherer::spool_rows(const std::shared_ptr<CapturedTable>& table, const Event& event) {
  if (std::exchange(table->last_holder, serial_) != serial_) transaction_.tables.push_back(table);
  if (owes_query_) spool_query();
  transaction_.spool.append({.table = table.get(),
                             .offset = event.offset,
                             .timestamp = event.header.timestamp,
                             .type = event.header.type},
                            event.body);
  ++transaction_.row_events;
}

// All tables of a statement are mapped before its first row. An empty record ends the query before it.
void RowGatherer::spool_query() {
  owes_query_ = false;
  if (!query_.empty()) {
    std::vector<const TableCache::Entry*> written;
    for (const auto& map : mapped_) written.push_back(map.second);
    if (tables_.may_show_hidden(query_.text(), written)) query_.clear();
  }
  transaction_.spool.append({}, query_.bytes());
}

TableCache::Entry& RowGatherer::mapped_table(const Event& event) {
  const std::uint64_t id = rows_event_table_id(event.body);
  const auto found =
      std::find_if(mapped_.rbegin(), mapped_.rend(), [&](const auto& map) { return map.first == id; });
  if (found == mapped_.rend())
    throw DecodeError("rows refer to table id {}, which no TABLE_MAP has given", id);
  return *found->second;
}

// A partial JSON update is tried in full, so that one that cannot be applied stops the stream before any of
// its transaction is out.
bool RowGatherer::has_rows_to_deliver(const CapturedTable& captured, const GroupTracker& tracker,
                                      const Event& event) {
  const RowsEvent rows = read_rows_event(event.header.type, event.body, inflated_);
  RowCursor cursor(captured.plan, rows);
  if (!captured.filter && !captured.plan.hides_rows && !rows.partial_json && !rows.rows.empty()) return true;
  try {
    const bool any = captured.next_row(cursor, slot_);
    while (rows.partial_json && cursor.next(slot_)) {
    }
    return any;
  } catch (const DecodeError&) {
    throw;
  } catch (const Undeliverable&) {
    throw;
  } catch (const Error& failure) {
    throw Undeliverable("Cannot deliver the rows at {}:{}: {}.", tracker.group().start.file, event.offset,
                        failure.what());
  }
}

void RowGatherer::roll_back_to(const GroupTracker& tracker) {
  const std::string name = savepoint_name(tracker.name());
  while (!savepoints_.empty() && savepoints_.back().name != name) savepoints_.pop_back();
  if (savepoints_.empty()) {
    if (transaction_.row_events == 0) return;
    throw Undeliverable(
        "The transaction at {} rolls back to a savepoint that it did not log, so its rows cannot be told "
        "from undone ones.",
        tracker.group().start.text());
  }
  transaction_.spool.truncate(savepoints_.back().spool_size);
  transaction_.row_events = savepoints_.back().row_events;
}

}  // namespace rowcast
