#include "held_changes.h"

#include <cstring>

namespace rowcast {
namespace {

// A change starts with this. Each cell follows as its size, its state and its bytes.
struct HeldHeader {
  std::uint64_t body_bytes;
  std::uint64_t offset;
  std::int64_t effective_time_us;
  std::uint64_t seqno;
  std::uint32_t binlog_file;
  std::uint32_t table;
  std::uint32_t before_cells;
  std::uint32_t after_cells;
};

template <typename Plain>
void append_plain(const Plain& value, Buffer& out) {
  out.append(std::string_view(reinterpret_cast<const char*>(&value), sizeof value));
}

}  // namespace

void HeldChanges::add(const RowRun& run, const Envelope& envelope) {
  const Coordinates& at = *run.committed_at;
  if (tables_.empty() || tables_.back()->projection != run.table->projection)
    tables_.push_back(std::make_shared<const ChunkTable>(run.table->projection));
  if (binlog_files_.empty() || binlog_files_.back() != at.file) binlog_files_.push_back(at.file);
  bytes_.reset(kKeptScratchBytes);
  for (const RowMap& row : run.rows()) {
    HeldHeader header{.offset = at.offset,
                      .effective_time_us = envelope.effective_time_us,
                      .seqno = envelope.first_seqno + row.xoffset,
                      .binlog_file = static_cast<std::uint32_t>(binlog_files_.size() - 1),
                      .table = static_cast<std::uint32_t>(tables_.size() - 1),
                      .before_cells = static_cast<std::uint32_t>(row.before.size()),
                      .after_cells = static_cast<std::uint32_t>(row.after.size())};
    const std::size_t start = bytes_.size();
    append_plain(header, bytes_);
    append_image(row.before);
    append_image(row.after);
    header.body_bytes = bytes_.size() - start - sizeof header;
    std::memcpy(bytes_.data() + start, &header, sizeof header);
  }
  file_.append(bytes_.text());
}

void HeldChanges::append_image(std::span<const Cell> image) {
  for (const Cell& cell : image) {
    const std::uint32_t size = cell.state == Cell::State::kValue ? cell.size : 0;
    append_plain(size, bytes_);
    append_plain(cell.state, bytes_);
    bytes_.append(Bytes(cell.data, size));
  }
}

const HeldChanges::Held& HeldChanges::read(std::uint64_t& place) {
  bytes_.reset(kKeptScratchBytes);
  file_.read_at(place, sizeof(HeldHeader), bytes_);
  const auto header = load<HeldHeader>(bytes_.data());
  bytes_.clear();
  file_.read_at(place + sizeof header, header.body_bytes, bytes_);
  place += sizeof header + header.body_bytes;

  cells_.resize(header.before_cells + header.after_cells);
  const std::uint8_t* at = bytes_.bytes().data();
  for (Cell& cell : cells_) {
    cell.size = load<std::uint32_t>(at);
    cell.state = load<Cell::State>(at + sizeof cell.size);
    cell.data = at + sizeof cell.size + sizeof cell.state;
    at = cell.data + cell.size;
  }
  held_.table = tables_[header.table];
  held_.committed_at.file = binlog_files_[header.binlog_file];
  held_.committed_at.offset = header.offset;
  held_.effective_time_us = header.effective_time_us;
  held_.seqno = header.seqno;
  held_.row = {.plan = &held_.table->plan,
               .kind = header.before_cells == 0  ? RowKind::kInsert
                       : header.after_cells == 0 ? RowKind::kDelete
                                                 : RowKind::kUpdate,
               .before = std::span(cells_).first(header.before_cells),
               .after = std::span(cells_).last(header.after_cells)};
  return held_;
}

}  // namespace rowcast
