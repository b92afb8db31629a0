#pragma once
#include <memory>
#include <mutex>
#include <vector>

#include "rowcast/mysql/source.h"

namespace rowcast {

class TableReader;

// The further readers that snapshot_connections allows, for work that can also be done without them.
// Any thread may use it.
class SpareReaders {
 public:
  // It gives the reader back when it ends.
  using Lease = std::shared_ptr<TableReader>;

  SpareReaders(const Source& source, std::size_t count);
  SpareReaders(const SpareReaders&) = delete;
  SpareReaders& operator=(const SpareReaders&) = delete;
  ~SpareReaders();

  // Takes all that are idle.
  [[nodiscard]] std::vector<Lease> borrow();
  // Makes their SELECTs fail, closes their sessions, and lends no more.
  void dismiss();

 private:
  void give_back(TableReader* reader);

  std::mutex mutex_;
  std::vector<std::unique_ptr<TableReader>> all_;
  std::vector<TableReader*> idle_;
  bool is_dismissed_ = false;
};

}  // namespace rowcast
