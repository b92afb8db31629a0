#pragma once
#include "../in_place_dialect.h"
#include "row_writer.h"

namespace rowcast::sql {

// Writes changes as upserts, updates and deletes.
class InPlaceRowWriter final : public RowWriter {
 public:
  InPlaceRowWriter(const InPlaceDialect& dialect, const RowWriterSetup& setup);

 private:
  enum class Assigned { kEveryColumn, kByTheRules };

  void write_change(const RowMap& row, Moment moment, TableWriter::Mode mode, Batch& batch) override;
  void write_keyed(const RowMap& row, Batch& batch);
  void write_keyless(const RowMap& row, Batch& batch);
  void put(std::string_view key, Image image, Image fallback, Batch& batch);
  [[nodiscard]] bool is_assigned_by_rules(const WrittenColumn& written) const;
  std::string assignments(Image image, Assigned assigned);

  const InPlaceDialect& in_place_;
};

}  // namespace rowcast::sql
