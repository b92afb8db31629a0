#include "row_columns.h"

#include <algorithm>

#include "member_name.h"
#include "rowcast/base/error.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/unknown_label.h"

namespace rowcast {
namespace {

constexpr std::string_view kDataName = "\"data\":";
constexpr std::string_view kOldName = ",\"old\":";

// Makes an object of the members from `start` on, each of which begins with a comma.
char* enclose(std::size_t start, char* at, Buffer& out) {
  char* const opener = out.data() + start;
  *opener = '{';
  return write_text("}", std::max(at, opener + 1));
}

// The leading commas do not count, since one may have become an opener.
bool is_same_member(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || has_same_bytes(a.data() + 1, b.data() + 1, a.size() - 1));
}

bool is_absent(const Cell& cell) { return cell.state == Cell::State::kAbsent; }

// Throws the current exception again, with its place.
[[noreturn, gnu::cold]] void fail_in_column(const Table& table, std::size_t column) {
  try {
    throw;
  } catch (const DecodeError& error) {
    throw DecodeError("column {} of {}: {}", quote_identifier(table.columns[column].name),
                      table.name.quoted(), error.what());
  } catch (const UnknownLabel& error) {
    throw UnknownLabel("Cannot read a row of {}. {}", table.name.quoted(), error.cause());
  }
}

}  // namespace

RowColumns::RowColumns(const Projection& projection, const OutputConfig& config, Buffer& scratch)
    : table_(&projection.table()), keeps_nulls_(config.nulls), room_(kDataName.size() + kOldName.size() + 4) {
  std::vector<std::size_t> name_starts{0};
  members_.reserve(table_->columns.size());
  for (const std::size_t i : projection.kept_columns) {
    const std::string& name = table_->columns[i].name;
    names_.append(',' + member_name(name, config));
    name_starts.push_back(names_.size());
    members_.push_back({i, {}, ValueWriter(projection.plan->columns[i], config, scratch)});
    room_ += members_.back().value.most_short_bytes();
  }
  room_ += names_.size();
  for (std::size_t i = 0; i < members_.size(); ++i)
    members_[i].name = names_.text().substr(name_starts[i], name_starts[i + 1] - name_starts[i]);
}

// `at` is the true end of `out`, which is told of it only around a long value.
[[gnu::always_inline]] inline char* RowColumns::write_value(const Member& member, const Cell& cell, char* at,
                                                            Buffer& out) const {
  try {
    return member.value.write(cell, write_blocks(member.name, at), room_, out);
  } catch (...) {
    fail_in_column(*table_, member.column);
  }
}

bool RowColumns::is_null(const Member& member, const Cell& cell) const {
  try {
    return member.value.is_null(cell);
  } catch (...) {
    fail_in_column(*table_, member.column);
  }
}

// It takes a cell in any state.
[[gnu::noinline]] char* RowColumns::write_member(const Member& member, const Cell& cell, char* at,
                                                 Buffer& out) const {
  if (!is_null(member, cell)) return write_value(member, cell, at, out);
  return keeps_nulls_ && !is_absent(cell) ? write_text("null", write_blocks(member.name, at)) : at;
}

// Does the work of write_member(), without a call for most cells.
[[gnu::always_inline]] inline char* RowColumns::write_inline(const Member& member, const Cell& cell, char* at,
                                                             Buffer& out) const {
  if (member.value.may_be_null(cell)) [[unlikely]]
    return write_member(member, cell, at, out);
  return write_value(member, cell, at, out);
}

void RowColumns::append_member(std::size_t place, const Cell& cell, Buffer& out) const {
  out.end_at(write_inline(members_[place], cell, out.room(room_), out));
}

void RowColumns::append_image(const Cell* cells, Buffer& out) const {
  char* at = write_text(kDataName, out.room(room_));
  const std::size_t start = out.size() + kDataName.size();
  for (const Member& member : members_) at = write_inline(member, cells[member.column], at, out);
  out.end_at(enclose(start, at, out));
}

void RowColumns::append_update(const Cell* before, const Cell* after, Buffer& out) {
  char* at = write_text(kDataName, out.room(room_));
  const std::size_t start = out.size() + kDataName.size();
  bool lacks_columns = false;
  for (Member& member : members_) {
    const Cell& cell = after[member.column];
    member.start = static_cast<std::size_t>(at - out.data());
    lacks_columns |= is_absent(cell);
    at = write_inline(member, cell, at, out);
  }
  const auto end = static_cast<std::size_t>(at - out.data());
  if (lacks_columns) {
    for (const Member& member : members_) {
      if (is_absent(after[member.column])) at = write_member(member, before[member.column], at, out);
    }
  }
  out.end_at(enclose(start, at, out));
  out.end_at(write_old(before, after, end, out.room(room_), out));
}

// Different bytes can still read alike, as a JSON document with and without gaps does. So each old value is
// written, and taken back if its text equals that in `data`.
char* RowColumns::write_old(const Cell* before, const Cell* after, std::size_t data_end, char* at,
                            Buffer& out) const {
  const std::size_t start = out.size() + kOldName.size();
  bool changed = false;
  at = write_text(kOldName, at);
  for (const Member& member : members_) {
    const Cell& old_cell = before[member.column];
    const Cell& new_cell = after[member.column];
    if (has_same_bytes(old_cell, new_cell) || is_absent(old_cell) || is_absent(new_cell)) [[likely]]
      continue;
    const auto old_start = static_cast<std::size_t>(at - out.data());
    at = write_member(member, old_cell, at, out);
    const std::size_t new_end = &member == &members_.back() ? data_end : (&member + 1)->start;
    const std::string_view old_text(out.data() + old_start, at);
    const std::string_view new_text(out.data() + member.start, out.data() + new_end);
    // A JSON null and SQL's NULL are written alike, but differ.
    if (is_same_member(old_text, new_text) && is_null(member, old_cell) == is_null(member, new_cell)) {
      at = out.data() + old_start;
    } else {
      changed = true;
    }
  }
  return changed ? enclose(start, at, out) : at - kOldName.size();
}

}  // namespace rowcast
