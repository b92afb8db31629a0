#pragma once
#include "rowcast/transform/script.h"
#include "rows.h"

namespace rowcast {

// Returns the attributes as JSON members, each followed by a comma.
std::string attribute_members(const ScriptMap& attributes);

// Writes Maxwell's format by way of a script. It keeps the last row back, which takes `commit` if the script
// suppresses all that follow in its transaction.
class ScriptedRows {
 public:
  explicit ScriptedRows(MaxwellWriter& writer) : writer_(writer) {}

  [[nodiscard]] std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection);
  [[nodiscard]] std::uint64_t rows_held() const { return rows_held_; }

  // `message` is the DDL message. Returns the members to add to it, or nothing if it is suppressed.
  std::optional<std::string> process_ddl(const DdlChange& change, std::string_view sql,
                                         const Envelope& envelope, std::string_view message);
  // A TRUNCATE or a change of partitions goes to the script as a row without columns, so that it is routed or
  // suppressed with its table. `members` are more facts, each followed by a comma.
  ScriptEvent process_notice(const TableName& name, std::string_view type, std::string_view members,
                             const Envelope& envelope);

 private:
  class Encoder;

  // It is kept in pieces, since its head depends on whether it commits.
  struct HeldMessage {
    Buffer key;
    Buffer head;
    Buffer head_with_commit;
    std::string middle;
    std::string columns;
    std::optional<Route> route;
    std::int32_t partition_hash = 0;
    std::uint64_t seqno = 0;
  };

  enum class Ending { kMoreRows, kCommit };

  void release(Ending ending, MessageBatch& out);

  MaxwellWriter& writer_;
  std::optional<HeldMessage> held_;
  std::uint64_t rows_held_ = 0;
  std::uint64_t serial_ = 0;  // It numbers the envelopes that are remade with the script's query.
};

}  // namespace rowcast
