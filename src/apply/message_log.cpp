#include "message_log.h"

#include <array>
#include <bit>

#include "rowcast/base/byte_reader.h"

namespace rowcast {
namespace {

constexpr std::size_t kLogPieceBytes = std::size_t{4} << 20;

void visit_piece(Bytes piece, const std::function<void(const InputMessage&)>& visit) {
  for (ByteReader reader(piece); !reader.empty();) {
    const auto text = [&] { return as_text(reader.take(reader.u64("a size"), "a message")); };
    InputMessage message{.position = load<InputPosition>(text().data())};
    const bool has_value = !text().empty();
    for (std::string_view* field :
         {&message.stream, &message.place, &message.topic, &message.key, &message.action, &message.schema})
      *field = text();
    if (const std::string_view value = text(); has_value) message.value = value;
    visit(message);
  }
}

}  // namespace

void MessageLog::append(const InputMessage& message) {
  const auto position = std::bit_cast<std::array<char, sizeof(InputPosition)>>(message.position);
  for (const std::string_view text :
       {std::string_view(position.data(), position.size()), std::string_view(message.value ? "+" : ""),
        message.stream, message.place, message.topic, message.key, message.action, message.schema,
        message.value.value_or("")}) {
    const auto size = std::bit_cast<std::array<char, sizeof(std::uint64_t)>>(std::uint64_t{text.size()});
    recent_.append({size.data(), size.size()});
    recent_.append(text);
  }
  ++count_;
  if (recent_.size() < kLogPieceBytes) return;
  spill_.append(recent_.text());
  spilled_sizes_.push_back(recent_.size());
  recent_.reset(2 * kLogPieceBytes);
}

void MessageLog::for_each(const std::function<void(const InputMessage&)>& visit) const {
  std::uint64_t offset = 0;
  for (const std::size_t size : spilled_sizes_) {
    Buffer piece;
    spill_.read_at(offset, size, piece);
    offset += size;
    visit_piece(piece.bytes(), visit);
  }
  visit_piece(recent_.bytes(), visit);
}

void MessageLog::clear() { *this = {}; }

}  // namespace rowcast
