#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "rowcast/delivery/outbox.h"
#include "rowcast/io/file.h"

namespace rowcast::kafka {

// Holds the acknowledged messages of the open transaction, in case it must be sent again. Each commit stalls
// the producer for some tens of milliseconds, so transactions must be larger than memory allows.
class Spill {
 public:
  explicit Spill(std::string directory) : directory_(std::move(directory)) {}

  // Writes a large parcel's bytes, unless they are here already.
  void save(delivery::Parcel& parcel);
  // Gives a parcel its bytes back, if it lacks them.
  void restore(delivery::Parcel& parcel) const;
  void clear();

 private:
  std::string directory_;
  std::optional<File> file_;
  std::uint64_t size_ = 0;
};

}  // namespace rowcast::kafka
