#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "rowcast/base/log.h"
#include "rowcast/pipeline/dump.h"

namespace {

class Discard final : public rowcast::MessageProducer {
 public:
  void send(rowcast::MessageBatch& /*batch*/) override {}
  rowcast::Acknowledgement commit(std::string_view /*checkpoint*/) override { return {}; }
};

}  // namespace

// A whole binlog file through `rowcast dump`. The seeds have no checksums, so that damage gets past them.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("binlog", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();

  rowcast::log::set_level(rowcast::log::Level::kError);
  const rowcast::PipelineConfig config{.filter = rowcast::Filter(),
                                       .output_ddl = rowcast::DdlAudience::kMaxwell,
                                       .output_truncate = true,
                                       .output_row_query = true,
                                       .skips_statement_dml = true,
                                       .spill_directory = P_tmpdir,
                                       .memory_limit = 16 << 10};
  Discard producer;
  const rowcast::FormatFactory formats = [] {
    return rowcast::make_maxwell_format({.gtid_position = true, .row_query = true, .primary_keys = true});
  };
  try {
    rowcast::dump_files({fmt::format("/proc/self/fd/{}", file)}, {}, config, {producer, formats});
  } catch (const rowcast::Error&) {
    return 0;
  }
  return 0;
}
