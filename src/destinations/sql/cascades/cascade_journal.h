#pragma once
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Where a replay meets rows that an earlier run wrote after its checkpoint, a cascade would find them by the
// wrong keys. So the metadata table says which cascades are finished, and which were cut off. No row is later
// than those, and they are run again. For a target that rolls back, it does nothing.
class CascadeJournal {
 public:
  CascadeJournal(Copy& copy, const std::string& client_id) : copy_(copy), name_("cascade:" + client_id) {}

  [[nodiscard]] bool is_finished(std::uint64_t version);
  // Announces the cascades that change rows at that version, and returns the version to use for them.
  [[nodiscard]] std::uint64_t begin(std::uint64_t version);
  // `last` is the version of the last parent among them.
  void finish(std::uint64_t last);

 private:
  void load();
  void save();

  Copy& copy_;
  std::string name_;
  std::optional<std::string> series_;
  std::uint64_t finished_ = 0;  // The last parent whose cascade is finished has this version.
  std::uint64_t begun_ = 0;     // No cascade has changed rows at a higher version.
};

}  // namespace rowcast::sql
