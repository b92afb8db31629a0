#include "rowcast/row/filter.h"

#include <gmock/gmock.h>

#include "rowcast/base/error.h"
#include "rowcast/row/pattern.h"

namespace rowcast {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Filter, MatchesNamesAsMaxwellDoes) {
  struct Case {
    const char* pattern;
    std::vector<const char*> matching;
    std::vector<const char*> others;
  };
  const Case cases[] = {
      {"*", {"t", "a.b"}, {}},
      {"//", {"t"}, {}},
      {"t", {"t"}, {"T", "tt"}},
      {"1st-été_", {"1st-été_"}, {"1st"}},
      {"`a b`", {"a b"}, {"a bc"}},
      {"'a.b'", {"a.b", "axb", "aéb"}, {"ab", "xa.b", "a.bx"}},
      {"\"t_[0-9]+\"", {"t_12", "t_[0-9]+"}, {"t_", "t_1x"}},
      {"'a|b'", {"a", "b", "ax", "xb"}, {"xa"}},
      {"`a$b`", {"a$b"}, {"a", "ab"}},
      {"'a(b'", {"a(b"}, {"ab"}},
      {R"('it\'s\t\101\d')", {"it's\tAd"}, {}},
      {R"('t\\d')", {"t1"}, {"td"}},
      {"/b/", {"abc", "\xff b"}, {"ABC"}},
      {"/(?i)^b$/", {"B"}, {"ab"}},
      {R"(/a\/b, c\./)", {"a/b, c."}, {"a/b, cx"}},
      {"/^(?!keep)/", {"drop", "a_keep"}, {"keep_a"}},
      {"/(?<!_)old$/", {"gold"}, {"t_old"}},
      {R"(/^(.)\1$/)", {"éé"}, {"ab"}},
      {R"(/^\u00e9\x{41}\Q[[\u\E$/)", {"éA[[\\u"}, {"é"}},
      {R"(/^\p{Alpha}[\p{Digit}_]\P{Upper}\p{L}$/)", {"a1bé", "a_Éa"}, {"é1bé", "a1Bé"}},
      {R"(/^[]\[&][^]]$/)", {"]a", "[a", "&a"}, {"]]"}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.pattern);
    const Filter tables(fmt::format("exclude: d.{}", c.pattern));
    const Filter databases(fmt::format("exclude: {}.t", c.pattern));
    for (const char* name : c.matching) {
      EXPECT_FALSE(tables.includes({"d", name}) || databases.includes({name, "t"})) << name;
    }
    for (const char* name : c.others) {
      EXPECT_TRUE(tables.includes({"d", name}) && databases.includes({name, "t"})) << name;
    }
  }
}

TEST(Filter, JudgesTablesAndDatabases) {
  enum Want { kIn, kOut, kSomeRows, kBlacklisted };
  struct Case {
    const char* rules;
    TableName name;
    Want want;
  };
  const Case cases[] = {
      {"", {"d", "t"}, kIn},
      {" \r\n", {"mysql", "user"}, kOut},
      {"include: *.*, include: /mysql/.user, include: *.user.User = *", {"mysql", "user"}, kOut},
      {"include: mysql.*, include: *.*", {"mysql", "user"}, kIn},
      {"include: 'sys'./^sys/", {"sys", "sys_config"}, kIn},
      {"include: mysql.*, exclude: *.user", {"mysql", "user"}, kOut},
      {"include: d.other", {"d", "t"}, kIn},
      {"exclude: *.*, include: d.t", {"d", "t"}, kIn},
      {"include: d.t, exclude: *.*,", {"d", "t"}, kOut},
      {"EXCLUDE:*.*Include\r\n:\td . t", {"d", "u"}, kOut},
      {"exclude: *.*, include: d.t", {"d", ""}, kOut},
      {"exclude: d.t", {"d", ""}, kIn},
      {"exclude: d.t.c = *", {"d", "t"}, kIn},
      {"blacklist: d.t.c = *", {"d", "t"}, kIn},
      {"exclude: d.t, include: d.*.c = 1", {"d", "t"}, kSomeRows},
      {"include: d.*.c = 1, exclude: d.t", {"d", "t"}, kOut},
      {"blacklist: d.t, include: d.t, include: d.t.c = 1", {"d", "t"}, kBlacklisted},
      {"blacklist: d.*", {"d", ""}, kBlacklisted},
      {"blacklist: d./.*/", {"d", ""}, kOut},
      {"include: *.*", {"mysql", "ha_health_check"}, kBlacklisted},
      {"", {"mysql", "rds_heartbeat2"}, kBlacklisted},
      {"", {"d", "rds_heartbeat2"}, kIn},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.rules);
    const Filter filter(c.rules);
    EXPECT_EQ(filter.includes(c.name), c.want == kIn);
    EXPECT_EQ(filter.may_include_rows(c.name), c.want == kIn || c.want == kSomeRows);
    EXPECT_EQ(filter.blacklists(c.name), c.want == kBlacklisted);
  }
}

TEST(Filter, NamesThePlaceOfAMistake) {
  const std::pair<const char*, const char*> cases[] = {
      {"omit: d.t", "character 1 (\"omit: d.t\"): expected include"},
      {"exclude d.t", "character 9 (\"d.t\"): expected ':'"},
      {"exclude: d", "its end: expected '.'"},
      {"exclude: é.t*", "character 13 (\"*\")"},
      {"exclude: d.a$b", "character 13 (\"$b\")"},
      {"exclude: d.t,, include: d.u", "character 14"},
      {"exclude: d.t.*=1", "expected a column's name"},
      {"exclude: d.t.c", "expected '='"},
      {"exclude: d.t.c = -5", "expected a value"},
      {"exclude: d.t.c = 1.5", "(\".5\")"},
      {"exclude: d./t", "no closing '/'"},
      {"exclude: d.'t\\", "not closed"},
      {"exclude: d./(/", "missing closing parenthesis"},
      {"exclude: d./[a-z&&[^b]]/", "&& are not supported"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&c] { (void)Filter(c.first); }, ThrowsMessage<Error>(HasSubstr(c.second))) << c.first;
  }
}

// d.t (n TINYINT, State VARCHAR(20) CHARSET latin1).
std::shared_ptr<const Plan> make_plan() {
  const std::uint8_t event[] = {1, 0, 0, 0, 0, 0, 0, 0, 1, 'd', 0, 1, 't', 0, 2, 1, 15, 2, 20, 0, 3};
  const TableMap map = read_table_map(event, ServerVersion::parse("5.7.20"));
  auto table = std::make_shared<Table>();
  table->name = {"d", "t"};
  table->columns = {
      {.name = "n", .type = ColumnType::kTinyInt},
      {.name = "State", .type = ColumnType::kVarChar, .length = 20, .charset = Charset::named("latin1")}};
  return compile_plan(map, table);
}

// A cell must lie in a Buffer, whose slack the decoders read.
Cell value(std::string_view bytes) {
  static std::vector<Buffer> buffers;
  Buffer& buffer = buffers.emplace_back();
  buffer.append(bytes);
  return {buffer.bytes().data(), static_cast<std::uint32_t>(bytes.size()), Cell::State::kValue};
}

TEST(Filter, TestsWhatDataWouldHold) {
  const Cell null{nullptr, 0, Cell::State::kNull};
  const Cell absent;
  const Cell one = value("\1");
  struct Case {
    const char* rules;
    std::vector<Cell> before;
    std::vector<Cell> after;
    bool want;
  };
  const Case cases[] = {
      {"exclude: d.t.n = 1", {}, {one, null}, false},
      {"exclude: d.t.n = 1", {}, {value("\13"), null}, true},
      {"exclude: d.t.n = '-5'", {}, {value("\xfb"), null}, false},
      {"exclude: d.t.`State` = été", {}, {one, value("\xe9t\xe9")}, false},
      {"exclude: d.t.State = ''", {}, {one, value("")}, false},
      {"blacklist: d.t.State = /id/", {}, {one, value("hidden")}, false},
      {"exclude: d.t.State = a", {one, value("a")}, {one, value("b")}, true},
      {"exclude: d.t.State = a", {one, value("a")}, {one, null}, true},
      {"exclude: d.t.State = a", {one, value("a")}, {one, absent}, false},
      {"exclude: d.t.State = a", {one, value("a")}, {}, false},
      {"exclude: d.t.State = *", {one, absent}, {}, false},
      {"exclude: d.t.n = 1, exclude: d.t.State = a", {one, absent}, {}, false},
      {"exclude: d.t.State = a, include: d.t.n = 1", {one, absent}, {}, true},
      {"exclude: d.t.State = '1.5'", {}, {one, value("1.5")}, false},
      {"exclude: d.t.State = '1.5'", {}, {one, value("125")}, true},
      {"exclude: d.t.State = 'a|b'", {}, {one, value("b")}, false},
      {"exclude: d.t.State = 'a|b'", {}, {one, value("ax")}, true},
      {"exclude: d.t.State = 'a+b@c.d'", {}, {one, value("ab@c.d")}, true},
      {"exclude: d.t.State = '[draft]'", {}, {one, value("d")}, true},
      {"exclude: d.t.State = '(a|b)'", {}, {one, value("b")}, false},
      {"exclude: d.t.State = 'a.*'", {}, {one, value("abc")}, false},
      {"exclude: d.t.State = 't[0-9]'", {}, {one, value("t1")}, false},
      {"exclude: d.t.State = *", {}, {one, null}, false},
      {"exclude: d.t.State = /.*/", {}, {one, null}, true},
      {"exclude: d.t.State = Null", {}, {one, null}, false},
      {"exclude: d.t.State = 'null'", {}, {one, value("NULL")}, false},
      {"exclude: d.t.State = null", {}, {one, value("Null")}, true},
      {"exclude: d.t.state = a", {}, {one, value("a")}, false},
      {"exclude: d.t.n = 1, include: d.t", {}, {one, null}, true},
      {"exclude: d.t.n = *, include: d.t.State = a", {}, {one, value("a")}, true},
      {"include: d.t.State = a, exclude: d.t.n = *", {}, {one, value("a")}, false},
      {"exclude: d.t, include: d.t.State = a", {}, {one, value("a")}, true},
      {"exclude: d.t, include: d.t.STATE = a", {}, {one, value("a")}, true},
      {"exclude: d.t, include: d.t.State = a", {}, {one, value("A")}, false},
      {"exclude: d.t, include: d.t.other = *", {}, {one, null}, false},
  };
  const auto plan = make_plan();
  for (const Case& c : cases) {
    const auto filter = Filter(c.rules).compile(*plan);
    const RowMap row{.plan = plan.get(), .before = c.before, .after = c.after};
    EXPECT_EQ(filter == nullptr || filter->includes(row), c.want) << c.rules;
  }
  EXPECT_EQ(Filter("include: d.t.n = 1, exclude: d.t.other = 1").compile(*plan), nullptr);
}

TEST(Filter, StopsWhereTheOutcomeDependsOnAMissingColumn) {
  const auto plan = make_plan();
  const std::vector<Cell> image = {value("\1"), Cell()};
  for (const char* rules : {"exclude: d.t.State = a", "exclude: d.t, include: d.t.State = a"}) {
    EXPECT_THAT([&] { (void)Filter(rules).compile(*plan)->includes({.plan = plan.get(), .before = image}); },
                ThrowsMessage<Error>(HasSubstr("`State` of `d`.`t`")));
  }
}

TEST(Filter, WarnsOfAnExcludedValueThatMayHaveBeenARegex) {
  for (const auto& [rules, warns] : {std::pair("exclude: d.t.c = 'colou?r'", true),
                                     {"exclude: d.t.c = '41..'", true},
                                     {"exclude: d.t.c = '1.5'", false},
                                     {"exclude: d.t.c = 'a.*'", false}}) {
    testing::internal::CaptureStderr();
    (void)Filter(rules);
    EXPECT_EQ(!testing::internal::GetCapturedStderr().empty(), warns) << rules;
  }
}

TEST(Filter, KnowsWhichDatabasesItAsksFor) {
  const Filter filter(
      "exclude: *.*, include: a.t, include: b.*, exclude: b.*, include: /^c/.*, include: d.t.c = 1");
  EXPECT_THAT(filter.named_databases(), testing::ElementsAre("a", "d"));
  EXPECT_TRUE(filter.may_include_database("c1"));
  EXPECT_FALSE(filter.may_include_database("b") || Filter("include: *.*").may_include_database("mysql"));
}

TEST(Pattern, MatchesTheWholeTextIfAsked) {
  const Pattern whole = Pattern::regex("a|ab", Pattern::Scope::kWhole);
  EXPECT_TRUE(whole.matches("ab"));
  for (const char* other : {"", "abc", "ca", "a\n"}) EXPECT_FALSE(whole.matches(other)) << other;
}

TEST(Pattern, ReadsLongValuesButRefusesEndlessWork) {
  std::string long_value;
  long_value.resize(20'000'000, 'a');
  EXPECT_TRUE(Pattern::regex("^.*b$").matches(long_value + 'b'));
  EXPECT_TRUE(Pattern::regex("^(a|b)*$").matches(std::string(20'000, 'a')));
  EXPECT_THAT([] { (void)Pattern::regex("^(a+)+$").matches(std::string(100, 'a') + 'b'); },
              ThrowsMessage<Error>(HasSubstr("/^(a+)+$/ is too costly")));
}

}  // namespace
}  // namespace rowcast
