#pragma once
#include <memory>
#include <optional>

#include "cipher.h"
#include "envelope_text.h"
#include "rowcast/formats/format.h"
#include "rowcast/formats/naming.h"

namespace rowcast {

// What a format and all of its encoders work with.
struct MaxwellWriter {
  explicit MaxwellWriter(OutputConfig output);
  MaxwellWriter(const MaxwellWriter&) = delete;
  MaxwellWriter& operator=(const MaxwellWriter&) = delete;

  // Ends the message that starts at `start` with the `data` and `old` of `append_columns`, and encrypts it.
  template <typename AppendColumns>
  void finish_message(std::size_t start, Buffer& out, AppendColumns append_columns) {
    const std::size_t columns_start = out.size();
    if (config.encrypt == Encryption::kData) out.append('{');
    append_columns();
    if (config.encrypt == Encryption::kData) {
      out.append('}');
      cipher->encrypt_member(columns_start, out);
    }
    out.append('}');
    if (config.encrypt == Encryption::kAll) cipher->encrypt_message(start, out);
  }

  const OutputConfig config;
  const ExcludedColumns excluded;
  EnvelopeText envelope;
  std::optional<Cipher> cipher;
  Buffer scratch;
};

std::unique_ptr<RowEncoder> make_maxwell_encoder(std::shared_ptr<const Plan> plan, MaxwellWriter& writer);

// With its comma, or empty if it is not wanted.
std::string primary_key_columns_member(const Table& table, const OutputConfig& config);

}  // namespace rowcast
