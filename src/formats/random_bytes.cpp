#include "random_bytes.h"

#include <openssl/rand.h>

#include "rowcast/base/error.h"
#include "rowcast/base/uuid.h"

namespace rowcast {

std::array<std::uint8_t, 16> random_block() {
  using Block = std::array<std::uint8_t, 16>;
  thread_local std::array<std::uint8_t, 256 * sizeof(Block)> pool;
  thread_local std::size_t left = 0;
  if (left == 0) {
    if (RAND_bytes(pool.data(), sizeof pool) != 1)
      throw Error("OpenSSL has no random numbers; check its configuration");
    left = pool.size();
  }
  left -= sizeof(Block);
  return load<Block>(&pool[left]);
}

void append_random_uuid(Buffer& out) {
  auto bytes = random_block();
  bytes[6] = (bytes[6] & 0x0F) | 0x40;
  bytes[8] = (bytes[8] & 0x3F) | 0x80;
  out.end_at(write_uuid(bytes, out.room(kUuidTextSize)));
}

}  // namespace rowcast
