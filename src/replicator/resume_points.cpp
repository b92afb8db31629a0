#include "resume_points.h"

#include <algorithm>

namespace rowcast {

void StreamProgress::write_to(Checkpoint& checkpoint) const {
  checkpoint.position = position;
  checkpoint.partial = partial;
  checkpoint.undecided = undecided;
  checkpoint.oldest_prepare = oldest_prepare;
  checkpoint.next_seqno = next_seqno;
  checkpoint.schema_id = schema_id;
  checkpoint.capture_pending = capture_pending;
  checkpoint.has_unconfirmed_tables = has_unconfirmed_tables;
}

void ResumePoints::clear() {
  bases_.clear();
  entries_.clear();
}

void ResumePoints::add_base(StreamProgress progress, const Group& group, const std::string& counting_rules) {
  bases_.push_back({std::move(progress), group.start.file, entries_.size(), &counting_rules});
}

void ResumePoints::add(const Transaction& transaction, const std::optional<Gtid>& gtid) {
  entries_.push_back({transaction, gtid});
}

void ResumePoints::add_empty(const std::optional<Gtid>& gtid) {
  if (gtid && !bases_.empty()) entries_.push_back({std::nullopt, gtid});
}

std::optional<ResumePoint> ResumePoints::before(std::uint64_t seqno) const {
  const auto entry = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& each) {
    return each.transaction && each.transaction->first_seqno <= seqno;
  });
  if (entry == entries_.rend()) return std::nullopt;
  const auto index = static_cast<std::size_t>(entries_.rend() - entry - 1);
  const Base& base = *std::find_if(bases_.rbegin(), bases_.rend(),
                                   [&](const Base& each) { return each.first_entry <= index; });
  const Transaction& transaction = *entry->transaction;
  const Group group{.start = {base.file, transaction.start_offset}, .gtid = entry->gtid};
  ResumePoint point{base.progress, group.id(), {base.file, transaction.end_offset}};

  StreamProgress& progress = point.progress;
  progress.next_seqno = transaction.first_seqno;
  if (index > base.first_entry) progress.position.at = group.start;
  for (std::size_t i = base.first_entry; i < index && progress.position.gtids; ++i) {
    if (entries_[i].gtid) progress.position.gtids->add(*entries_[i].gtid);
  }
  const bool was_resumed = progress.partial && progress.partial->group == point.group;
  const PartialTransaction earlier = was_resumed ? *progress.partial : PartialTransaction();
  if (seqno > transaction.first_row_seqno + earlier.rows_delivered) {
    progress.partial = {point.group, earlier.first_offset, seqno - transaction.first_row_seqno,
                        *base.counting_rules};
  }
  return point;
}

}  // namespace rowcast
