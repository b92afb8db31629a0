#include "dump_connection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <limits>
#include <system_error>

#include "rowcast/base/byte_reader.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::chrono::seconds kHeartbeatPeriod(5);
constexpr std::chrono::seconds kSilenceLimit(25);
constexpr std::uint16_t kStopAtEnd = 1;
constexpr std::uint16_t kMariadbAnnotations = 2;
constexpr std::uint16_t kMysqlThroughGtid = 4;
constexpr auto kMysqlDumpByGtid = static_cast<enum_server_command>(30);

// The library's wait hook takes no argument of ours.
thread_local DumpConnection* reading = nullptr;

template <typename T>
void put(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

DumpConnection::DumpConnection(const Endpoint& endpoint, const StreamRequest& request)
    : endpoint_(endpoint),
      position_text_(request.from.text()),
      connection_(endpoint, static_cast<unsigned>(kSilenceLimit.count())),
      deadline_ms_(request.heartbeats ? static_cast<int>(kSilenceLimit.count()) * 1000 : -1) {
  connection_.require_server(request.from.server);
  connection_.execute(fmt::format(
      "SET @master_binlog_checksum = 'CRC32', @source_binlog_checksum = 'CRC32', @mariadb_slave_capability "
      "= 4, @master_heartbeat_period = {0}, @source_heartbeat_period = {0}",
      request.heartbeats ? std::chrono::nanoseconds(kHeartbeatPeriod).count() : 0));
  request_dump(request, connection_.version());

  // With TLS the library calls its wait hook only if the socket does not block.
  ::fcntl(connection_.socket(), F_SETFL, ::fcntl(connection_.socket(), F_GETFL) | O_NONBLOCK);
  mysql_optionsv(connection_.handle(), MARIADB_OPT_IO_WAIT, &wait_for_socket);
  if (mysql_get_ssl_cipher(connection_.handle()) == nullptr)
    packets_.emplace([this](char* into, std::size_t count) { return receive(into, count); }, kMaxEventBytes);
}

void DumpConnection::request_dump(const StreamRequest& request, ServerVersion version) {
  const Position& from = request.from;
  const GtidSet* const gtids = from.by_gtid && from.gtids ? &*from.gtids : nullptr;
  start_ = gtids != nullptr ? Coordinates{} : from.at;
  if (gtids != nullptr || start_.offset > std::numeric_limits<std::uint32_t>::max()) {
    start_.offset = Coordinates::kFirstOffset;
  }
  const std::uint16_t ending = request.replica_server_id == 0 ? kStopAtEnd : 0;
  const bool mysql_gtids = gtids != nullptr && !version.mariadb;
  std::string packet;
  if (mysql_gtids) {
    const std::string set = gtids->encode();
    put<std::uint16_t>(ending | kMysqlThroughGtid, packet);
    put(request.replica_server_id, packet);
    put<std::uint32_t>(0, packet);  // The size of the file name.
    put(start_.offset, packet);
    put(static_cast<std::uint32_t>(set.size()), packet);
    packet += set;
  } else {
    if (gtids != nullptr) connection_.execute(fmt::format("SET @slave_connect_state = '{}'", gtids->text()));
    put(static_cast<std::uint32_t>(start_.offset), packet);
    put<std::uint16_t>(ending | (version.mariadb ? kMariadbAnnotations : 0), packet);
    put(request.replica_server_id, packet);
    packet += start_.file;
  }
  // libmariadb exports no call that can send these requests. Its mariadb_rpl_open() has no request by MySQL's
  // GTIDs, and asks for a finite stream as server 1, which would disconnect a replica with that id.
  if (connection_.handle()->methods->db_command(connection_.handle(),
                                                mysql_gtids ? kMysqlDumpByGtid : COM_BINLOG_DUMP,
                                                packet.data(), packet.size(), 1, nullptr) != 0) {
    fail();
  }
}

std::optional<Bytes> DumpConnection::read(const std::function<bool()>& on_idle) {
  constexpr std::uint8_t kEndOfStream = 0xfe;
  on_idle_ = &on_idle;
  const Bytes packet = packets_ ? read_from_socket() : read_through_library();
  if (packet[0] == kEndOfStream) return std::nullopt;
  return packet.subspan(1);
}

Bytes DumpConnection::read_through_library() {
  reading = this;
  const unsigned long size = mysql_net_read_packet(connection_.handle());
  reading = nullptr;
  if (size == packet_error || size == 0) fail();
  return {connection_.handle()->net.read_pos, size};
}

Bytes DumpConnection::read_from_socket() {
  constexpr std::uint8_t kError = 0xff;
  constexpr std::size_t kStateBytes = 6;  // "#HY000"
  const Bytes packet = packets_->next();
  if (packet.empty()) fail(0, "the server sent an empty packet");
  if (packet[0] != kError) return packet;
  ByteReader error(packet.subspan(1));
  const unsigned code = error.u16("an error's code");
  if (as_text(error.rest()).starts_with('#')) error.skip(kStateBytes, "an error's state");
  fail(code, as_text(error.rest()));
}

std::size_t DumpConnection::receive(char* into, std::size_t count) {
  for (;;) {
    const ssize_t got = TEMP_FAILURE_RETRY(::recv(connection_.socket(), into, count, 0));
    if (got > 0) return static_cast<std::size_t>(got);
    if (got == 0) fail(0, "the connection was closed");
    if (errno != EAGAIN || await_bytes() <= 0) fail(0, std::generic_category().message(errno));
  }
}

// Neither reader's buffer ever shrinks.
void DumpConnection::release(Bytes event) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  void* start = const_cast<std::uint8_t*>(event.data());
  std::size_t size = event.size();
  if (std::align(page, page, start, size) != nullptr) ::madvise(start, size - size % page, MADV_DONTNEED);
}

// Outside a read, the library is only sending its farewell at closing, which is not worth a wait.
int DumpConnection::wait_for_socket(int /*socket*/, char /*for_reading*/, int /*timeout*/) {
  return reading != nullptr ? reading->await_bytes() : 0;
}

// Returns what poll() would: 1 for bytes to read, 0 after a timeout, and -1 for an error.
int DumpConnection::await_bytes() {
  if ((*on_idle_)()) return 1;
  pollfd readable{connection_.socket(), POLLIN, 0};
  const auto ready = static_cast<int>(TEMP_FAILURE_RETRY(::poll(&readable, 1, deadline_ms_)));
  timed_out_ = ready == 0;
  return ready;
}

void DumpConnection::fail() const {
  fail(mysql_errno(connection_.handle()), mysql_error(connection_.handle()));
}

void DumpConnection::fail(unsigned code, std::string_view message) const {
  const std::string address = endpoint_.address();
  if (code == ER_SPECIFIC_ACCESS_DENIED_ERROR || code == ER_ACCESS_DENIED_ERROR) {
    throw GrantMissing("{} refused the binlog: {}. GRANT REPLICATION SLAVE ON *.* to the account.", address,
                       message);
  }
  // MySQL has one code for every refusal of a position, so only its text tells of a duplicate id.
  constexpr unsigned kMariadbSameServerId = 4052;
  const bool duplicate = code == kMariadbSameServerId || mentions_any(message, {"same server_"});
  if (code == ER_MASTER_FATAL_ERROR_READING_BINLOG || duplicate) {
    throw BinlogRefused(
        "{} refused the binlog from {}: {}. {}", address, position_text_, message,
        duplicate
            ? "Give each replica its own replica_server_id."
            : "That position has been purged, is damaged or never existed. Restore the binlog files, or "
              "accept the gap and choose a later one: for a daemon with `rowcast seek --to`, and for a dump "
              "with --from.");
  }
  if (timed_out_) throw ConnectionLost("{} has been silent for {} s.", address, kSilenceLimit.count());
  throw ConnectionLost("Lost the binlog stream from {}: {}.", address, message);
}

}  // namespace rowcast
