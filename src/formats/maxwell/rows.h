#pragma once
#include <memory>
#include <optional>

#include "../key_columns.h"
#include "cipher.h"
#include "envelope_text.h"
#include "member_name.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// Holds the options, the cipher and the buffers that a format shares with all of its encoders.
struct MaxwellWriter {
  explicit MaxwellWriter(OutputConfig output);
  MaxwellWriter(const MaxwellWriter&) = delete;
  MaxwellWriter& operator=(const MaxwellWriter&) = delete;

  [[nodiscard]] KeyColumns::Exposure primary_key_exposure() const {
    return config.encrypt == Encryption::kAll ? KeyColumns::Exposure::kEncrypted
                                              : KeyColumns::Exposure::kReadable;
  }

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
  EnvelopeText envelope;
  std::optional<Cipher> cipher;
  Buffer scratch;
};

std::unique_ptr<RowEncoder> make_maxwell_encoder(std::shared_ptr<const Projection> projection,
                                                 MaxwellWriter& writer);

// Returns the member with its comma, or empty text if the options leave it out.
std::string primary_key_columns_member(const Table& table, const OutputConfig& config);

}  // namespace rowcast
