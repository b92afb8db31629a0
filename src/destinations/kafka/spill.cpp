#include "spill.h"

namespace rowcast::kafka {

void Spill::save(delivery::Parcel& parcel) {
  if (parcel.spilled_at || parcel.batch.bytes.size() < delivery::kLargeParcelBytes) return;
  if (!file_) file_ = File::temporary(directory_);
  file_->write(parcel.batch.bytes.text());
  parcel.spilled_at = size_;
  parcel.spilled_bytes = parcel.batch.bytes.size();
  size_ += parcel.spilled_bytes;
}

void Spill::restore(delivery::Parcel& parcel) const {
  Buffer& bytes = parcel.batch.bytes;
  if (parcel.spilled_at && file_ && bytes.size() < parcel.spilled_bytes)
    file_->append_to(bytes, *parcel.spilled_at + bytes.size(), parcel.spilled_bytes - bytes.size());
}

void Spill::clear() {
  file_.reset();
  size_ = 0;
}

}  // namespace rowcast::kafka
