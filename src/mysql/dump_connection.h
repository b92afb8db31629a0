#pragma once
#include <functional>
#include <optional>

#include "packet_reader.h"
#include "rowcast/mysql/binlog_client.h"
#include "rowcast/mysql/streaming_connection.h"

namespace rowcast {

// A connection that has asked for the binlog.
class DumpConnection {
 public:
  DumpConnection(const Endpoint& endpoint, const StreamRequest& request);

  // Where the server was asked to start. The request has 32 bits for the offset, so a position past 4 GiB
  // is reached from the start of its file.
  [[nodiscard]] const Coordinates& start() const { return start_; }

  // Returns the next event, which is valid until the next call, or nothing at the end of the binlog. Whenever
  // the socket has nothing to read it calls `on_idle`, which returns true to try again without a wait.
  std::optional<Bytes> read(const std::function<bool()>& on_idle);
  // Gives back the memory under a large event that has been copied.
  static void release(Bytes event);

  // Makes read() fail. Any thread may call it.
  void interrupt() const { connection_.interrupt(); }

 private:
  void request_dump(const StreamRequest& request, ServerVersion version);
  Bytes read_through_library();
  Bytes read_from_socket();
  std::size_t receive(char* into, std::size_t count);
  int await_bytes();
  [[noreturn]] void fail() const;
  [[noreturn]] void fail(unsigned code, std::string_view message) const;
  static int wait_for_socket(int socket, char for_reading, int timeout);

  Endpoint endpoint_;
  std::string position_text_;
  StreamingConnection connection_;
  std::optional<PacketReader> packets_;  // It is empty with TLS, where the library reads.
  Coordinates start_;
  int deadline_ms_;
  bool timed_out_ = false;
  const std::function<bool()>* on_idle_ = nullptr;
};

}  // namespace rowcast
