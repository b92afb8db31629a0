#include "monitor/local_request.h"

#include <gtest/gtest.h>

namespace rowcast::monitor {
namespace {

bool is_local(const std::string& peer, const httplib::Headers& headers = {}) {
  httplib::Request request;
  request.remote_addr = peer;
  request.headers = headers;
  return is_local_request(request);
}

TEST(LocalRequest, ComesFromLoopbackInEitherFamily) {
  for (const char* peer : {"127.0.0.1", "127.8.9.10", "::1", "::ffff:127.0.0.1", "0:0:0:0:0:0:0:1"})
    EXPECT_TRUE(is_local(peer)) << peer;
  for (const char* peer : {"", "192.0.2.1", "128.0.0.1", "0.0.0.0", "::", "::ffff:192.0.2.127", "2001:db8::1",
                           "2001:db8::7f00:1", "fe80::1%eth0", "localhost"})
    EXPECT_FALSE(is_local(peer, {{"Host", "localhost"}})) << peer;
}

TEST(LocalRequest, AsksForThisMachine) {
  for (const char* host : {"localhost", "LocalHost:8080", "127.0.0.1:8080", "[::1]:8080", "0.0.0.0:8080"})
    EXPECT_TRUE(is_local("::1", {{"Host", host}})) << host;
  for (const char* host : {"cdc.example", "localhost.example:8080", "127.0.0.1.example", "[2001:db8::1]"})
    EXPECT_FALSE(is_local("::1", {{"Host", host}})) << host;
}

TEST(LocalRequest, IsNoPagesAndNoProxys) {
  for (const char* header : {"Origin", "origin", "Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"})
    EXPECT_FALSE(is_local("127.0.0.1", {{header, "127.0.0.1"}})) << header;
}

}  // namespace
}  // namespace rowcast::monitor
