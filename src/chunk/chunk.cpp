#include "rowcast/chunk/chunk.h"

#include "rowcast/row/unknown_label.h"

namespace rowcast {

std::uint64_t Change::seqno(std::size_t index) const {
  const auto* cascade = std::get_if<CascadeRun>(&content);
  const auto* run = cascade != nullptr ? &cascade->run : std::get_if<RowRun>(&content);
  return envelope->first_seqno + (run != nullptr ? run->rows().front().xoffset + index : 0);
}

void Change::rethrow_located() const {
  if (envelope->is_snapshot) throw;
  try {
    throw;
  } catch (const DecodeError& damage) {
    throw DamagedBinlog({std::string(envelope->file), envelope->offset}, damage);
  } catch (const UnknownLabel& label) {
    throw UnknownLabel("At {}:{}: {}", envelope->file, envelope->offset, label.cause());
  }
}

void Chunk::reset(std::uint64_t number) {
  number_ = number;
  changes_.clear();
  rows_.clear();
  arena_.clear();
  shared_.clear();
  envelopes_ = groups_in_use_ = shared_bytes_ = 0;
}

// The chunk's number makes each serial unique in the whole stream.
const Envelope* Chunk::store(const Envelope& envelope) {
  constexpr int kSerialBitsInChunk = 20;
  Envelope& stored = arena_.copy(std::span(&envelope, 1)).front();
  stored.serial = (number_ << kSerialBitsInChunk) + envelopes_++;
  return &stored;
}

const Group& Chunk::store(const Group& group) {
  if (groups_in_use_ == groups_.size()) groups_.emplace_back();
  shared_bytes_ += sizeof group;
  return groups_[groups_in_use_++] = group;
}

void Chunk::share(std::shared_ptr<const void> owner, std::size_t bytes) {
  shared_bytes_ += bytes;
  if (shared_.empty() || shared_.back() != owner) shared_.push_back(std::move(owner));
}

RowMap& Chunk::add_row_and_values(const RowMap& row) {
  RowMap& added = rows_.emplace_back(row);
  added.before = store_image(row.before);
  added.after = store_image(row.after);
  return added;
}

std::span<const Cell> Chunk::store_image(std::span<const Cell> image) {
  // An empty value still needs readable bytes after it.
  static constexpr std::uint8_t kNoValue[Buffer::kSlack] = {};
  const std::span<Cell> cells = arena_.copy(image);
  for (Cell& cell : cells) {
    if (cell.state != Cell::State::kValue) continue;
    cell.data = cell.size == 0 ? kNoValue : store(Bytes(cell.data, cell.size)).data();
  }
  return cells;
}

}  // namespace rowcast
