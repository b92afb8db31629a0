#include "cascade_journal.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/io/failpoint.h"

namespace rowcast::sql {

void CascadeJournal::load() {
  if (series_) return;
  series_ = copy_.series();
  if (series_->empty()) return;
  const std::string stored = copy_.metadata().read(name_);
  const std::vector<std::string_view> words = split_list(stored, ' ');
  if (words.size() < 3 || stored != fmt::format("{} {} {}", words[0], words[1], *series_)) return;
  finished_ = parse_integer<std::uint64_t>(words[0]).value_or(0);
  begun_ = parse_integer<std::uint64_t>(words[1]).value_or(0);
}

void CascadeJournal::save() {
  if (series_->empty()) return;
  copy_.send();
  (void)copy_.session().idle();
  failpoint("cascade-journal");
  copy_.session().submit(
      {copy_.metadata().upsert(name_, fmt::format("{} {} {}", finished_, begun_, *series_))});
}

bool CascadeJournal::is_finished(std::uint64_t version) {
  load();
  return !series_->empty() && version <= finished_;
}

std::uint64_t CascadeJournal::begin(std::uint64_t version) {
  load();
  if (series_->empty()) return version;
  begun_ = std::max(begun_, version);
  save();
  return begun_;
}

void CascadeJournal::finish(std::uint64_t last) {
  finished_ = last;
  save();
}

}  // namespace rowcast::sql
