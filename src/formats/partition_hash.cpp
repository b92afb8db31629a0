#include "partition_hash.h"

#include <bit>

#include "rowcast/base/bytes.h"
#include "rowcast/base/utf16.h"

namespace rowcast {
namespace {

// String.hashCode, which runs over UTF-16 units.
std::uint32_t java_hash(Bytes utf8) {
  std::uint32_t hash = 0;
  for_each_utf16_unit(as_text(utf8), [&](char16_t unit) { hash = 31 * hash + unit; });
  return hash;
}

// The bytes after the last whole word, as a little-endian number.
std::uint32_t tail_of(Bytes bytes) {
  std::uint32_t tail = 0;
  for (std::size_t i = bytes.size(); i % 4 != 0; --i) tail = tail << 8 | bytes[i - 1];
  return tail;
}

std::uint32_t murmur3(Bytes bytes, std::uint32_t hash) {
  const auto scramble = [](std::uint32_t word) { return std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593; };
  for (std::size_t i = 0; i + 4 <= bytes.size(); i += 4) {
    hash = std::rotl(hash ^ scramble(load<std::uint32_t>(&bytes[i])), 13) * 5 + 0xe6546b64;
  }
  hash ^= scramble(tail_of(bytes)) ^ static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

std::uint32_t murmur2(Bytes bytes, std::uint32_t seed) {
  constexpr std::uint32_t kMultiplier = 0x5bd1e995;
  std::uint32_t hash = seed ^ static_cast<std::uint32_t>(bytes.size());
  for (std::size_t i = 0; i + 4 <= bytes.size(); i += 4) {
    const std::uint32_t word = load<std::uint32_t>(&bytes[i]) * kMultiplier;
    hash = hash * kMultiplier ^ (word ^ word >> 24) * kMultiplier;
  }
  if (bytes.size() % 4 != 0) hash = (hash ^ tail_of(bytes)) * kMultiplier;
  hash = (hash ^ hash >> 13) * kMultiplier;
  return hash ^ hash >> 15;
}

}  // namespace

std::int32_t partition_hash(PartitionHash kind, std::string_view text) {
  constexpr std::uint32_t kMaxwellSeed = 25342;
  const Bytes bytes = as_bytes(text);
  return static_cast<std::int32_t>(kind == PartitionHash::kJava ? java_hash(bytes)
                                                                : murmur3(bytes, kMaxwellSeed));
}

std::int32_t kafka_key_hash(std::string_view key) {
  constexpr std::uint32_t kKafkaSeed = 0x9747b28c;
  return static_cast<std::int32_t>(murmur2(as_bytes(key), kKafkaSeed) & 0x7fff'ffff);
}

}  // namespace rowcast
