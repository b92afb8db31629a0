#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "rowcast/binlog/control_events.h"

namespace rowcast {
namespace {

using namespace std::string_literals;

constexpr ServerVersion kMariadb{true, 110809};
constexpr ServerVersion kMysql{false, 80402};
const std::string kCharsets = "\x04\x08\x00\x08\x00\x00\x09"s;

SessionSettings settings_of(const std::string& status, ServerVersion server) {
  return read_session_settings({.status = as_bytes(status)}, server);
}

TEST(SessionSettings, AreReadInAnyOrder) {
  const std::vector<std::string> common = {kCharsets, "\x06\x03std"s, "\x02\x03std\0"s, "\x05\x06+09:00"s,
                                           "\x0b\x01u\x01h"s};
  const std::pair<ServerVersion, std::vector<std::string>> servers[] = {
      {kMariadb,
       {"\x83\x02\x21\x00\x00\x08\x2d\x00\x00\x09"s, "\x80xyz"s, "\x81xidxidxi"s, "\x82\x02"s,
        "\x82\x04startseq"s}},
      {kMysql, {"\x0c\x02x\0y\0"s, "\x11xidxidxi"s, "\x12\xff\x00"s, "\x13\x00"s, "\x14\x00"s}}};
  std::mt19937 random(5);
  for (auto [server, values] : servers) {
    values.insert(values.end(), common.begin(), common.end());
    for (int round = 0; round < 50; ++round) {
      std::ranges::shuffle(values, random);
      std::string status;
      for (const std::string& value : values) status += value;
      const SessionSettings settings = settings_of(status, server);
      EXPECT_EQ(settings.client_collation, 8);
      EXPECT_EQ(settings.server_collation, 2304);
      EXPECT_FALSE(settings.unknown_code);
      EXPECT_EQ(settings.changed_dictionary, !server.mariadb);
      EXPECT_EQ(settings.accessed_databases.value_or(std::vector<std::string>()).size(),
                server.mariadb ? 0 : 2);
    }
  }
}

TEST(SessionSettings, NameTheCodeThatHidesTheRest) {
  const SessionSettings settings = settings_of("\x90" + kCharsets, kMariadb);
  EXPECT_EQ(settings.unknown_code, 0x90);
  EXPECT_EQ(settings.client_collation, 0);
  EXPECT_FALSE(settings_of("\x0c\xfe"s, kMysql).accessed_databases);
}

}  // namespace
}  // namespace rowcast
