#pragma once
#include "../script_routes.h"
#include "rowcast/transform/script.h"
#include "rows.h"

namespace rowcast {

// Appends the attributes as JSON members, each followed by a comma.
void append_attributes(const std::vector<ScriptMember>& attributes, Buffer& out);

// Writes rows in Maxwell's format by way of a script. It keeps the last row back, which takes `commit` if the
// script suppresses all that follow in its transaction.
class ScriptedRows {
 public:
  ScriptedRows(MaxwellWriter& writer, ScriptRoutes& routes) : writer_(writer), routes_(routes) {}

  [[nodiscard]] std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection);
  [[nodiscard]] std::uint64_t rows_held() const { return rows_held_; }

 private:
  class Encoder;

  // It is kept in pieces, since its head depends on whether it commits.
  struct Draft {
    Buffer key;
    Buffer head;
    Buffer head_with_commit;
    Buffer middle;
    Buffer columns;
    std::shared_ptr<RouteSlot> route;
    std::int32_t partition_hash = 0;
    std::uint64_t seqno = 0;
  };

  enum class Ending { kMoreRows, kCommit };

  void release(Ending ending, MessageBatch& out);

  MaxwellWriter& writer_;
  ScriptRoutes& routes_;
  EditedEnvelopes envelopes_;
  // One draft is written while the other is held, so that a failure leaves the held one whole.
  std::unique_ptr<Draft> spare_ = std::make_unique<Draft>();
  std::unique_ptr<Draft> held_ = std::make_unique<Draft>();
  std::uint64_t rows_held_ = 0;  // It counts the held row and the suppressed ones after it.
};

}  // namespace rowcast
