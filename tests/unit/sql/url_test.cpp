#include "rowcast/destinations/sql/url.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "rowcast/base/error.h"

namespace rowcast::sql {
namespace {

TEST(SqlUrl, TakesWhatPeopleType) {
  const std::pair<const char*, const char*> cases[] = {
      {"mysql://h", "mysql|||h|3306|"},
      {"MariaDB://u:p@h:1/d", "mysql|u|p|h|1|d"},
      {"jdbc:postgres://[::1]/a%2Fb?user=u@x&password=p%26@", "postgresql|u@x|p&@|::1|5432|a/b"},
      {"postgresql://u@corp:p@ss:#[ 100%+é@h/d", "postgresql|u@corp|p@ss:#[ 100%+é|h|5432|d"},
      {"postgresql://%2Frun%2Fpostgresql:5433/d", "postgresql|||/run/postgresql|5433|d"},
      {"clickhouse://default:@h/?ssl=true&ssl_ca=/a@b/c%20d",
       "clickhouse|default||h|8123| ssl=true ssl_ca=/a@b/c d"},
      {"sqlite:a b%20?.db", "sqlite||||0|a b%20?.db"},
      {"sqlite:///tmp/a@b.db", "sqlite||||0|/tmp/a@b.db"}};
  for (const auto& [text, expected] : cases) {
    const Url url = Url::parse(text);
    std::string found = fmt::format("{}|{}|{}|{}|{}|{}", url.dialect->schemes.front(), url.user, url.password,
                                    url.host, url.port, url.database);
    for (const auto& [name, value] : url.settings) found += fmt::format(" {}={}", name, value);
    EXPECT_EQ(found, expected) << text;
  }
}

TEST(SqlUrl, RefusesAMistakeWithoutQuotingIt) {
  for (const char* text : {"hunter2", "oracle://u:hunter2@h", "mysql:u:hunter2@h", "mysql://u:hunter2@",
                           "mysql://u:hunter2", "mysql://u:hunter2:h:1", "mysql://u:1/hunter2@h",
                           "mysql://u:hunter2@h:0", "mysql://h;password=hunter2", "sqlite://u:hunter2@h"}) {
    EXPECT_THAT([&] { Url::parse(text); },
                testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr("hunter2"))))
        << text;
  }
}

}  // namespace
}  // namespace rowcast::sql
