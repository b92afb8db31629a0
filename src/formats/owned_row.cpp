#include "owned_row.h"

namespace rowcast {

void OwnedRow::assign(const RowMap& row) {
  if (row_.envelope == nullptr || envelope_.serial != row.envelope->serial) assign_envelope(*row.envelope);
  cells_.assign(row.before.begin(), row.before.end());
  cells_.insert(cells_.end(), row.after.begin(), row.after.end());
  bytes_.reset(kKeptScratchBytes);
  for (const Cell& cell : cells_) {
    if (cell.state == Cell::State::kValue) bytes_.append(as_text({cell.data, cell.size}));
  }
  const std::uint8_t* at = bytes_.bytes().data();
  for (Cell& cell : cells_) {
    cell.data = at;
    if (cell.state == Cell::State::kValue) at += cell.size;
  }
  row_ = row;
  row_.envelope = &envelope_;
  row_.before = std::span(cells_).first(row.before.size());
  row_.after = std::span(cells_).last(row.after.size());
}

void OwnedRow::assign_envelope(const Envelope& envelope) {
  envelope_ = envelope;
  envelope_.file = file_ = envelope.file;
  if (envelope.query) envelope_.query = query_ = *envelope.query;
  if (envelope.comment) envelope_.comment = comment_ = *envelope.comment;
  if (envelope.gtid != nullptr) envelope_.gtid = &(gtid_ = *envelope.gtid);
}

}  // namespace rowcast
