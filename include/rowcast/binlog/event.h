#pragma once
#include <cstddef>
#include <cstdint>

#include "rowcast/base/bytes.h"

namespace rowcast {

enum class EventType : std::uint8_t {
  kStartBeforeMysql5 = 1,
  kQuery = 2,
  kStop = 3,
  kRotate = 4,
  kIntVar = 5,
  kAppendBlock = 9,
  kDeleteFile = 11,
  kRand = 13,
  kUserVar = 14,
  kFormatDescription = 15,
  kXid = 16,
  kBeginLoadQuery = 17,
  kExecuteLoadQuery = 18,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kIgnorable = 28,
  kRowsQuery = 29,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kGtid = 33,
  kAnonymousGtid = 34,
  kPreviousGtids = 35,
  kTransactionContext = 36,
  kViewChange = 37,
  kXaPrepare = 38,
  kPartialUpdateRows = 39,
  kTransactionPayload = 40,
  kHeartbeatV2 = 41,
  kTaggedGtid = 42,
  kPerconaStartEncryption = 159,
  // MariaDB's own.
  kAnnotateRows = 160,
  kBinlogCheckpoint = 161,
  kMariadbGtid = 162,
  kGtidList = 163,
  kStartEncryption = 164,
  kCompressedQuery = 165,
  kCompressedWriteRowsV1 = 166,
  kCompressedUpdateRowsV1 = 167,
  kCompressedDeleteRowsV1 = 168,
  kCompressedWriteRows = 169,
  kCompressedUpdateRows = 170,
  kCompressedDeleteRows = 171,
  kPartialRowData = 172,
};

// No server sends a packet over 1 GiB; the rest is room for an event's own headers.
constexpr std::size_t kMaxEventBytes = (std::size_t{1} << 30) + (1 << 20);

struct EventHeader {
  static constexpr std::size_t kSize = 19;
  static constexpr std::size_t kFlagsAt = 17;
  static constexpr std::uint16_t kFileInUse = 0x01;
  static constexpr std::uint16_t kUsesTemporaryTable = 0x04;
  static constexpr std::uint16_t kArtificial = 0x20;
  static constexpr std::uint16_t kWrittenByReplica = 0x40;  // Into its relay log.
  static constexpr std::uint16_t kIgnorable = 0x80;

  std::uint32_t timestamp = 0;
  EventType type{};
  std::uint32_t server_id = 0;
  std::uint32_t size = 0;
  std::uint32_t end_offset = 0;  // The low 32 bits, or 0 where the server leaves it out.
  std::uint16_t flags = 0;

  // `bytes` points to at least kSize bytes.
  static EventHeader read(const std::uint8_t* bytes) {
    return {load<std::uint32_t>(bytes),      EventType{bytes[4]},
            load<std::uint32_t>(bytes + 5),  load<std::uint32_t>(bytes + 9),
            load<std::uint32_t>(bytes + 13), load<std::uint16_t>(bytes + kFlagsAt)};
  }
};

// A checked event. It borrows its body, which lies in a Buffer and has no checksum at its end.
struct Event {
  EventHeader header;
  Bytes body;
  // In its file. Events inside a compressed transaction have those of the whole.
  std::uint64_t offset = 0;
  std::uint64_t end_offset = 0;
};

}  // namespace rowcast
