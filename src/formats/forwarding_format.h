#pragma once
#include "rowcast/formats/format.h"

namespace rowcast {

// The base of a format that changes what another one is given. It passes on all that concerns no table.
class ForwardingFormat : public Format {
 public:
  explicit ForwardingFormat(std::unique_ptr<Format> format) : format_(std::move(format)) {}

  void encode_heartbeat(MessageBatch& out) override { format_->encode_heartbeat(out); }
  [[nodiscard]] Framing framing() const override { return format_->framing(); }
  [[nodiscard]] bool is_stateful() const override { return format_->is_stateful(); }
  [[nodiscard]] std::uint64_t rows_held() const override { return format_->rows_held(); }
  [[nodiscard]] std::string dead_letter_key(const MessageBatch& batch,
                                            const Message& message) const override {
    return format_->dead_letter_key(batch, message);
  }
  void encode_dead_letter(const Route& route, std::string_view key, std::string_view reason,
                          MessageBatch& out) const override {
    format_->encode_dead_letter(route, key, reason, out);
  }
  [[nodiscard]] std::string fingerprint(std::string_view value) const override {
    return format_->fingerprint(value);
  }
  [[nodiscard]] LineKind kind_of(std::string_view value) const override { return format_->kind_of(value); }

 protected:
  std::unique_ptr<Format> format_;
};

}  // namespace rowcast
