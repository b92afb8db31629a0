#include "rowcast/base/address.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

namespace rowcast {
namespace {

TEST(Address, TakesEveryFormOfHostAndPort) {
  const std::pair<const char*, const char*> cases[] = {{"db", "db 0"},
                                                       {"Db_1.example.:3307", "Db_1.example. 3307"},
                                                       {"127.1:65535", "127.1 65535"},
                                                       {"bücher:1", "bücher 1"},
                                                       {"::1", "::1 0"},
                                                       {"2001:db8::3306", "2001:db8::3306 0"},
                                                       {"[::1]", "::1 0"},
                                                       {"[::1]:9", "::1 9"},
                                                       {"fe80::1%eth0", "fe80::1%eth0 0"},
                                                       {"[fe80::1%25]:9", "fe80::1%25 9"}};
  for (const auto& [text, expected] : cases) {
    const Address address = parse_address(text).value_or(Address{"refused"});
    EXPECT_EQ(fmt::format("{} {}", address.host, address.port.value_or(0)), expected) << text;
  }
}

TEST(Address, RefusesAnythingElse) {
  for (const char* text : {"", ":1", "h:", "h:0", "h:65536", "h:x", "h:-1", "[]", "[::1", "[::1]:", "[::1]x",
                           "u@h", "h/d", "h?a"})
    EXPECT_FALSE(parse_address(text)) << text;
}

TEST(UrlParts, ComeBackExactlyAsTheyWereWritten) {
  std::mt19937 random(17);
  const auto text_without = [&](std::string_view forbidden) {
    constexpr std::string_view kSigns = "a1%:@/?#[]&=,^ +\\\n\xc3";
    std::string text;
    for (auto count = random() % 8; count > 0; --count) {
      const char sign = kSigns[random() % kSigns.size()];
      if (forbidden.find(sign) == std::string_view::npos) text += sign;
    }
    return text;
  };
  for (int round = 0; round < 3000; ++round) {
    const std::string login = text_without("/?");
    const std::string hosts = text_without("/?@");
    const std::string path = text_without("?");
    const std::string query = text_without("");
    const std::string url = fmt::format("pulsar+ssl://{}@{}/{}?{}", login, hosts, path, query);
    const UrlParts parts = parse_url(url).value_or(UrlParts{});
    ASSERT_EQ(std::tie(parts.scheme, parts.login, parts.hosts, parts.path, parts.query),
              std::tuple("pulsar+ssl", login, hosts, path, query))
        << url;
  }
}

TEST(UrlParts, NeedASchemeAndTwoSlashes) {
  for (const char* text : {"", "host", "mysql:host", "://host", "my sql://host", "a/b://host"})
    EXPECT_FALSE(parse_url(text)) << text;
}

TEST(PercentDecoding, LeavesWhatIsNoEscape) {
  EXPECT_EQ(percent_decoded("a%2Fb+100%%zz%4%2540%0D%0a"), "a/b+100%%zz%4%40\r\n");
}

}  // namespace
}  // namespace rowcast
