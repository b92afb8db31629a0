#include "skip_report.h"

#include <algorithm>

#include "rowcast/base/text.h"

namespace rowcast {

void SkipReport::take(const GroupTracker& tracker, const Step& step, const Event& event) {
  if (step.opens) {
    ++groups_;
    maps_.clear();
  }
  const auto where = [&] { return tracker.group().start.text(); };
  switch (step.kind) {
    case Step::Kind::kTableMap:
      maps_[rows_event_table_id(event.body)] = as_text(event.body);
      break;
    case Step::Kind::kRows:
      count_rows(tracker, event);
      break;
    case Step::Kind::kStatement:
      note_statement(tracker);
      break;
    case Step::Kind::kXaCommit:
      note(fmt::format("{}: XA COMMIT {}", where(), tracker.name()));
      break;
    case Step::Kind::kIncident:
      note(where() + ": an incident");
      break;
    case Step::Kind::kUnknown:
      note(fmt::format("{}: an event of the unknown type {}", where(), static_cast<int>(event.header.type)));
      break;
    default:
      break;
  }
}

void SkipReport::count_rows(const GroupTracker& tracker, const Event& event) {
  TableName name{"?", "?"};
  try {
    const Bytes body = as_bytes(maps_[rows_event_table_id(event.body)]);
    const TableMap map = read_table_map(body, tracker.server());
    name = {map.database, map.table};
    auto table = schema_.find(name);
    if (!table || find_mismatch(map, *table))
      table = std::make_shared<const Table>(table_from_map(map, nullptr));
    const auto plan = compile_plan(map, table);
    RowCursor cursor(*plan, read_rows_event(event.header.type, event.body, inflated_));
    Counts& counts = tables_[name];
    while (cursor.next(slot_)) ++counts.rows[static_cast<int>(slot_.row.kind)];
  } catch (const Error&) {
    ++tables_[name].unreadable_events;  // That may be the very reason for passing over them.
  }
}

void SkipReport::note_statement(const GroupTracker& tracker) {
  const LoggedStatement statement(tracker);
  const Statement& parsed = statement.parsed;
  if (parsed.kind == Statement::Kind::kInert) return;
  // Statements on the server's own tables, and those not understood, may hold a password.
  const bool is_private = (parsed.kind == Statement::Kind::kDml && parsed.written.empty()) ||
                          std::ranges::count(parsed.written, "mysql", &TableName::database) > 0;
  note(fmt::format("{}: {:.300}", tracker.group().start.text(),
                   is_private ? "a statement that is not shown" : statement.publishable_text()));
}

void SkipReport::note(std::string line) {
  constexpr std::size_t kMostNotes = 1000;
  if (notes_.size() < kMostNotes) {
    notes_.push_back(std::move(line));
  } else {
    ++notes_left_out_;
  }
}

std::string SkipReport::text() const {
  std::string text;
  const auto add_line = [&](const std::string& line) { text += "  " + printable(line) + '\n'; };
  if (groups_ > 0) text = fmt::format("Passed over {} transaction{}:\n", groups_, groups_ == 1 ? "" : "s");
  for (const auto& [name, counts] : tables_) {
    std::string line = fmt::format("{}: rows inserted {}, updated {}, deleted {}", name.quoted(),
                                   counts.rows[0], counts.rows[1], counts.rows[2]);
    if (counts.unreadable_events > 0)
      line += fmt::format("; unreadable rows events {}", counts.unreadable_events);
    add_line(line);
  }
  for (const std::string& line : notes_) add_line(line);
  if (notes_left_out_ > 0) add_line(fmt::format("and {} more statements", notes_left_out_));
  return text;
}

}  // namespace rowcast
