// The speed limit: reads a server's binlog from FILE:4 to its end and throws every event away.
//   cc -O2 raw-dump.c -o raw-dump $(mariadb_config --cflags --libs) && ./raw-dump PORT FILE tls|plain
// With a fourth argument, `follow`, it is the limit on delay: it keeps listening and writes one byte at each
// commit.
#include <mysql.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kEndPacket = 0xfe, kStopAtEnd = 1, kHeaderSize = 10, kTypeOffset = 5, kXidEvent = 16 };

static int fail(MYSQL* link) {
  fprintf(stderr, "%s\n", mysql_error(link));
  return 1;
}

int main(int argc, char** argv) {
  const int follow = argc == 5;
  if (argc != 4 + follow || strlen(argv[2]) > 200) return 2;
  MYSQL* link = mysql_init(NULL);
  const my_bool uses_tls = strcmp(argv[3], "tls") == 0;
  mysql_options(link, MYSQL_OPT_SSL_ENFORCE, &uses_tls);
  if (!mysql_real_connect(link, "127.0.0.1", "cdc", "cdc", NULL, atoi(argv[1]), NULL, 0) ||
      mysql_query(link,
                  "SET @master_binlog_checksum = @@global.binlog_checksum, @mariadb_slave_capability = 4")) {
    return fail(link);
  }

  // Offset (4 bytes), flags (2) and replica server id (4), all little-endian, then the file name.
  char request[256] = {4, 0, 0, 0, follow ? 0 : kStopAtEnd, 0, 99};
  strcpy(request + kHeaderSize, argv[2]);
  if (link->methods->db_command(link, COM_BINLOG_DUMP, request, kHeaderSize + strlen(argv[2]), 1, NULL))
    return fail(link);

  unsigned long long bytes = 0;
  for (;;) {
    const unsigned long size = mysql_net_read_packet(link);
    if (size == packet_error) return fail(link);
    if (size < 9 && link->net.read_pos[0] == kEndPacket) break;
    if (follow && link->net.read_pos[kTypeOffset] == kXidEvent && write(STDOUT_FILENO, "\n", 1) != 1)
      return 1;
    bytes += size;
  }
  printf("%llu bytes\n", bytes);
  return 0;
}
