#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "options/sources.h"
#include "rowcast/base/log.h"
#include "rowcast/cli/load_options.h"
#include "rowcast/cli/settings.h"
#include "rowcast/delivery/delivery_options.h"
#include "rowcast/destinations/registry.h"

namespace rowcast {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using Words = std::vector<std::string>;

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class OptionsTest : public testing::Test {
 protected:
  ~OptionsTest() override {
    for (const std::string& name : variables_) unsetenv(name.c_str());
    for (const std::string& path : files_) unlink(path.c_str());
    log::set_level(log::Level::kInfo);
  }

  void set(const std::string& name, const std::string& value) {
    setenv(name.c_str(), value.c_str(), 1);
    variables_.push_back(name);
  }

  // The flag that names a new file of this text.
  std::string config(const std::string& text, const std::string& extension = ".properties") {
    files_.push_back(
        fmt::format("{}rowcast-{}-{}{}", testing::TempDir(), getpid(), files_.size(), extension));
    std::ofstream(files_.back(), std::ios::binary) << text;
    return "--config=" + files_.back();
  }

  std::string yaml(const std::string& text) { return config(text, ".yaml"); }

  // Loads the options and derives all settings, as the program does, and keeps what was said.
  std::optional<Options> attempt(Words words) {
    words.insert(words.begin(), "rowcast");
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    std::optional<Options> options;
    error_.clear();
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    try {
      options = load_options(static_cast<int>(argv.size()), argv.data());
      if (options)
        output_ = output_config(*options, options->are_for_daemon()
                                              ? configure_destination(*options)->requirements().routing
                                              : std::nullopt);
      if (options && options->given("user")) endpoints_ = source_endpoints(*options);
    } catch (const Error& error) {
      error_ = error.what();
    }
    logged_ = testing::internal::GetCapturedStderr();
    printed_ = testing::internal::GetCapturedStdout();
    return options;
  }

  Options load(const Words& words) {
    std::optional<Options> options = attempt(words);
    if (!options || !error_.empty()) throw std::runtime_error("not loaded: " + error_);
    return *options;
  }

  std::string error_, logged_, printed_;
  OutputConfig output_;
  std::vector<Endpoint> endpoints_;

 private:
  Words variables_, files_;
};

TEST_F(OptionsTest, HasTheDocumentedDefaults) {
  const Options options = load({});
  EXPECT_EQ(options.command(), Command::kRun);
  EXPECT_EQ(options.text("producer"), "stdout");
  EXPECT_EQ(options.text("state_dir"), "rowcast-state");
  EXPECT_EQ(options.number("memory_limit"), 64U << 20);
  EXPECT_TRUE(options.flag("binlog_heartbeat"));
  EXPECT_FALSE(options.flag("ignore_producer_error"));
  EXPECT_FALSE(options.flag("gtid_mode"));
  EXPECT_FALSE(options.given("replica_server_id"));
  EXPECT_EQ(logged_, "");
  EXPECT_THROW((void)options.text("no_such_option"), std::logic_error);
  EXPECT_THROW((void)options.flag("port"), std::logic_error);
  EXPECT_THROW((void)source_endpoints(options), Error);

  set("GTID_MODE", "");
  set("STATE_DIRECTORY", "/var/lib/a:/var/lib/b");
  EXPECT_TRUE(load({}).flag("gtid_mode"));
  EXPECT_EQ(load({}).text("state_dir"), "/var/lib/a");
}

TEST(OptionTable, DefinesEachNameOnceWithAValidDefault) {
  std::set<std::string_view> names;
  for (const OptionGroup& group : option_table().groups()) {
    for (const OptionSpec& spec : group.options) {
      EXPECT_TRUE(names.insert(spec.name).second) << spec.name;
      if (spec.default_value.empty()) continue;
      EXPECT_NO_THROW(checked_value(spec, spec.default_value, spec.name));
    }
  }
}

TEST_F(OptionsTest, ReadsEveryFormOfFlag) {
  for (const Words& words : std::vector<Words>{{"--client_id=a"},
                                               {"--client_id", "a"},
                                               {"-client_id=a"},
                                               {"-cli", "a"},
                                               {"--CLIENT-ID=a"},
                                               {"run", "--client=a"}}) {
    EXPECT_EQ(load(words).text("client_id"), "a") << words.front();
  }
  for (const char* value : {"", "-x", "[a,b]", "{}", "a=b", "++", "%%", "dump", "\"q\"", " a "}) {
    EXPECT_EQ(load({"--password", value, "--port=1"}).text("password"), value);
    EXPECT_EQ(load({std::string("--password=") + value, "--port=1"}).text("password"), value);
  }
  EXPECT_EQ(load({"--password=--"}).text("password"), "--");
  EXPECT_TRUE(load({"--output_ddl", "--port=1"}).flag("output_ddl"));
  EXPECT_FALSE(load({"--output_nulls", "FALSE"}).flag("output_nulls"));
  EXPECT_EQ(load({"--ssl=verify_ca"}).text("ssl"), "VERIFY_CA");
  EXPECT_EQ(load({"--memory_limit=2 GiB"}).number("memory_limit"), 2ULL << 30);
  EXPECT_EQ(load({"--memory_limit=65536"}).number("memory_limit"), 65536U);

  const Options dump = load({"dump", "a", "--output_ddl", "b", "--from", "2h", "-", "--", "--c"});
  EXPECT_EQ(dump.command(), Command::kDump);
  EXPECT_THAT(dump.arguments(), ElementsAre("a", "b", "-", "--c"));
  EXPECT_EQ(load({"--skip", "seek"}).command(), Command::kSeek);
}

TEST_F(OptionsTest, TakesEachOptionFromItsStrongestSource) {
  const std::string file =
      config("env_config_prefix=My_\nclient_id=5\nuser=5\nhost=5\nfilter=5\nstate_dir=5");
  set("JSON", R"({"client_id":4,"user":4,"host":4,"filter":"4","state_dir":null,"output_ddl":true})");
  for (const char* name : {"MY_CLIENT_ID", "my_user", "MY_HOST", "MY_kafka.acks"}) set(name, "3");
  for (const char* name : {"ROWCAST_CLIENT_ID", "ROWCAST_USER", "ROWCAST_KAFKA_LINGER_MS"}) set(name, "2");
  set("ROWCAST_KAFKA_TOPIC", "t");
  const Options options = load({file, "--env_config=JSON", "--client_id=1", "--kafka.retries=1"});
  std::string winners;
  for (const char* name : {"client_id", "user", "host", "filter", "state_dir"}) winners += options.text(name);
  EXPECT_EQ(winners, "12345");
  EXPECT_TRUE(options.flag("output_ddl"));
  EXPECT_EQ(options.text("kafka_topic"), "t");
  EXPECT_THAT(options.under("kafka."),
              ElementsAre(Pair("acks", "3"), Pair("linger.ms", "2"), Pair("retries", "1")));
  EXPECT_EQ(logged_, "");
}

TEST_F(OptionsTest, ReadsJavaProperties) {
  const std::pair<const char*, const char*> cases[] = {
      {"client_id=a", "a"},
      {"\xef\xbb\xbf"
       "client_id=a\r\nport=1\r\n",
       "a"},
      {"port=1\rCLIENT_ID : a \t\r", "a"},
      {"# no\\\n  ! no\n\n\tclient_id a", "a"},
      {"client_id=a,\\\r\n    #b\\\n", "a,#b"},
      {"client_id=a\\\\\nport=1", "a\\"},
      {"client_id==a\\=b\\tc\\d#e", "=a=b\tcd#e"},
      {"client_id=\\u00e9\\uD83D\\ude00é", "é😀é"},
      {"client_id=", "maxwell"},
  };
  for (const auto& [text, want] : cases) {
    EXPECT_EQ(load({config(text)}).text("client_id"), want) << text;
    EXPECT_EQ(logged_, "") << text;
  }
}

TEST_F(OptionsTest, ReadsYamlWithNestedKeysAndLists) {
  const Options options =
      load({yaml("\xef\xbb\xbf---\r\nHost: [a, 'b:2']\r\npassword: 007\r\nport:\r\noutput: {ddl: True}\r\n"
                 "filter:\r\n- exclude: '*.*'\r\n- 'include: a.b'\r\nkafka:\r\n  topic: t\r\n  bootstrap: "
                 "{servers: [c, d]}\r\n"
                 "kafka.acks: all\r\n")});
  EXPECT_EQ(options.text("host"), "a,b:2");
  EXPECT_EQ(options.text("password"), "007");
  EXPECT_TRUE(options.flag("output_ddl"));
  EXPECT_EQ(options.text("filter"), "exclude: *.*,include: a.b");
  EXPECT_EQ(options.text("kafka_topic"), "t");
  EXPECT_THAT(options.under("kafka."), ElementsAre(Pair("acks", "all"), Pair("bootstrap.servers", "c,d")));
  EXPECT_EQ(logged_, "");
  EXPECT_EQ(load({yaml("# CR alone\rhost: a\r")}).text("host"), "a");
  EXPECT_FALSE(load({yaml("# nothing\n")}).given("host"));
}

TEST_F(OptionsTest, RefusesWithTheCauseAndNeverAPassword) {
  set("LIST", "[\"s3cret\"]");
  set("BROKEN", R"({"password":"s3cret)");
  set("NESTED", R"({"host":{"a":"s3cret"}})");
  std::string unknown_keys;
  for (int i = 0; i <= 200; ++i) unknown_keys += "x=1\n";
  std::string aliases = "a0: &a0 {x: " + std::string(1000, 'y') + "}\n";
  for (int i = 1; i < 7; ++i) {
    aliases += fmt::format("a{0}: &a{0} {{", i);
    for (int key = 0; key < 30; ++key) aliases += fmt::format("k{}: *a{}, ", key, i - 1);
    aliases += "}\n";
  }
  const std::pair<Words, const char*> cases[] = {
      {{"--pasword=s3cret"}, "Did you mean --password?"},
      {{"-ps3cret"}, "--password=TEXT"},
      {{"--password=", "s3cret"}, "Unexpected argument"},
      {{"password=s3cret"}, "Unknown command"},
      {{"--port", "--password=s3cret"}, "--port needs a value"},
      {{"--password=s3cret", "--pass=s3cret"}, "--password is given twice"},
      {{"--output_n"}, "--output_nulls, --output_null_zerodates"},
      {{"--kafka.a b=s3cret"}, "only letters"},
      {{"--output_ddl=yes"}, "true or false"},
      {{"dump", "--output_ddl", "1"}, "true or false"},
      {{"--port=65536"}, "from 1 to 65535"},
      {{"--port=-1"}, "from 1 to 65535"},
      {{"--port=1k"}, "from 1 to 65535"},
      {{"--max_schemas=1"}, "from 2"},
      {{"--memory_limit=64"}, "such as 64M"},
      {{"--memory_limit=17179869185G"}, "such as 64M"},
      {{"--ssl="}, "DISABLED, PREFERRED"},
      {{"--producer=redis"}, "asks for redis"},
      {{"--master_recovery"}, "master_recovery (on the command line) is not supported"},
      {{"--custom_producer.factory=s3cret"}, "custom_producer.factory"},
      {{"--include_dbs=a"}, "Use filter"},
      {{"--monitor=1"}, "rowcast bootstrap --monitor"},
      {{"--from=2h"}, "rowcast dump --from"},
      {{"seek"}, "either --to"},
      {{"seek", "--skip", "--to=a:4"}, "either --to"},
      {{"--help=nothing"}, "mysql, operation"},
      {{"--producer=file"}, "--output_file"},
      {{"--producer=kafka"}, "--kafka.bootstrap.servers"},
      {{"--exactly_once"}, "producer=kafka"},
      {{"--producer=kafka", "--kafka.bootstrap.servers=b:1", "--exactly_once", "--replay"}, "Leave out one"},
      {{"--output_gtid_position"}, "--gtid_mode"},
      {{"--encrypt=all"}, "secret_key"},
      {{"--output_records", "--producer_partition_by=column"}, "--producer_partition_columns"},
      {{"--output_records", "--producer_partition_by=column", "--producer_partition_columns=a"}, "fallback"},
      {{"--user=u", "--replication_host=h"}, "go together"},
      {{"--user=u", "--host=mysql://u:s3cret@h/db"}, "HOST:PORT"},
      {{"--user=u", "--host=u:s3cret@h"}, "HOST:PORT"},
      {{"--user=u", "--host=h:0"}, "HOST:PORT"},
      {{"--user=u", "--host=,"}, "names no server"},
      {{"--user=u", "--ssl_key=k"}, "--ssl_cert"},
      {{"--user=u", "--jdbc_options=s3cret"}, "key=value"},
      {{"--user=u", "--jdbc_options=trustCertificateKeyStoreUrl=s3cret"}, "trustCertificateKeyStoreUrl"},
      {{"--user=u", "--jdbc_options=tlsVersions=TLSv1.3"}, "protection"},
      {{"--user=u", "--jdbc_options=requireSSL=maybe"}, "requireSSL in jdbc_options"},
      {{"--env_config=UNSET"}, "UNSET is not"},
      {{R"(--env_config={"password":"s3cret"})"}, "must name a variable"},
      {{"--env_config=LIST"}, "one JSON object"},
      {{"--env_config=BROKEN"}, "one JSON object"},
      {{"--env_config=NESTED"}, "host in"},
      {{"--config=no-such-file"}, "No such file"},
      {{"--config=docs"}, "Is a directory"},
      {{config(std::string(kMaxConfigFileBytes + 1, '#'))}, "limit of 256 KiB"},
      {{config(std::string("\xff\xfeh\0", 4))}, "UTF-16"},
      {{config("\n\npassword=s3cret\\users")}, "line 3 has a \\u"},
      {{config("password=\\ud83d")}, "has a \\u"},
      {{config("port=1\\\npassword=s3cret")}, "line 1) must be a whole number"},
      {{yaml("user: u\npassword: *s3cret")}, "line 2, is not valid YAML"},
      {{yaml("password: !s3cret x")}, "quotes"},
      {{yaml("password=s3cret")}, "name: value"},
      {{yaml("filter:\n  exclude: a.b")}, "not nested keys"},
      {{yaml("user: u\n---\nfilter: x")}, "more than one"},
      {{yaml(",")}, "YAML"},
      {{yaml("a: &a {b: *a}")}, "levels deep"},
      {{yaml("a: " + std::string(5000, '['))}, "levels deep"},
      {{yaml(aliases)}, "aliases"},
      {{config(unknown_keys)}, "More than 200"},
  };
  for (const auto& [words, want] : cases) {
    attempt(words);
    EXPECT_THAT(error_, HasSubstr(want)) << words.back();
    EXPECT_THAT(error_ + logged_, Not(HasSubstr("s3cret"))) << words.back();
  }
}

TEST_F(OptionsTest, RefusesWhatWouldHideNothing) {
  const std::string mask = "--debezium.column.mask.hash.MD5.with.salt.s3cret=d.t.c";
  const std::pair<Words, const char*> cases[] = {
      {{"--producer=sql", "--sql_url=sqlite:c", mask}, "a SQL copy"},
      {{"--producer=sql", "--sql_url=sqlite:c", "--output_format=debezium", mask}, "a SQL copy"},
      {{"verify", "--debezium.table.exclude.list=d.t"}, "a SQL copy"},
      {{"apply", "--javascript=a.js"}, "Only the daemon and dump run scripts"},
      {{"dump", mask}, "needs output_format=debezium"},
      {{"--output_format=avro", "--debezium.database.include.list=d"}, "needs output_format=debezium"},
      {{"--output_format=canal", "--encrypt=all", "--secret_key=s3cret"}, "needs output_format=maxwell"},
      {{"--secret_key=s3cret"}, "encrypts nothing"},
      {{"--custom_producer.mask_columns=s3cret"}, "a producer that rowcast lacks"},
      {{"read", "--javascript=a.js"}, "rowcast read"},
      {{"read", config("debezium.column.exclude.list=d.t.c")}, "rowcast read"},
      {{"bootstrap", "--exclude_columns=c"}, "Give it to the daemon"},
      {{"dump", config("where=id = 1")}, "--where"},
      {{config("column.mask.hash.MD5.with.salt.s3cret=d.t.c")}, "needs the prefix debezium."},
      {{config("column.truncate.to.3.chars=d.t.c")}, "needs the prefix debezium."},
      {{config("table.include.list=d.t")}, "needs the prefix debezium."},
      {{config("export EXCLUDE_COLUMNS=c")}, "a line for a shell"},
      {{config("exclude_tables=t")}, "Use filter"},
      {{config("include_dbs=d")}, "Use filter"},
      {{config("fitler=exclude: d.t")}, "nearest known name is filter"},
      {{config("excludeColumns=c")}, "nearest known name is exclude_columns"},
      {{config("encrpyt=all")}, "nearest known name is encrypt"},
      {{config("filter=exclude: d.t,\n exclude: d.u")}, "seems meant to hide"},
      {{config("exclude_columns=a\nexclude_columns=b")}, "is given again"},
      {{yaml("output: {exclude_columns: [c]}")}, "seems meant to hide"},
  };
  for (const auto& [words, want] : cases) {
    attempt(words);
    EXPECT_THAT(error_, HasSubstr(want)) << words.back();
    EXPECT_THAT(error_ + logged_, Not(HasSubstr("s3cret"))) << words.back();
  }
  EXPECT_EQ(load({config("FILTER=exclude: d.t\nexclude_dbs=\nencrypt=none\nsecret_key=k")}).text("filter"),
            "exclude: d.t");
  load({"read", config("user=u\njavascript=a.js")});
  set("ROWCAST_COLUMN_EXCLUDE_LIST", "d.t.c");
  attempt({});
  EXPECT_THAT(error_, HasSubstr("needs the prefix debezium."));
}

TEST_F(OptionsTest, WarnsOnceOfWhatHasNoEffect) {
  const std::pair<Words, const char*> cases[] = {
      {{config("pasword=s3cret")}, "nearest known name is password"},
      {{config("s3cret")}, "without a value"},
      {{yaml("mysql: {host: a}")}, "nearest known name is host"},
      {{config("password=s3cret ")}, "ends with a blank"},
      {{config("password=s3cret\npassword=s3cret2")}, "replaces another value"},
      {{config("password=\"s3cret\"")}, "in quotes"},
      {{config("replay=true")}, "--replay"},
      {{config("kafka_partition_by=table")}, "Use producer_partition_by"},
      {{"--kafka_version=2.7.0"}, "JVM"},
      {{"--redis_host=a", "--redis_auth=s3cret"}, "No producer is chosen, so changes go to stdout"},
      {{"--metrics_datadog_apikey=s3cret"}, "has no effect"},
      {{"dump", "--producer=file"}, "no effect on rowcast dump"},
      {{"--user=u", "--replication_port=1"}, "without replication_host"},
      {{"--user=u", "--jdbc_options=password=s3cret"}, "password in jdbc_options"},
  };
  for (const auto& [words, want] : cases) {
    load(words);
    EXPECT_THAT(logged_, HasSubstr(want));
    EXPECT_THAT(logged_, Not(HasSubstr("s3cret")));
    EXPECT_EQ(std::ranges::count(logged_, '\n'), 1) << logged_;
  }
  load({"--producer=none", "--redis_host=a", "--rabbitmq_use_ssl", "--ha=false", "--snapshot=never",
        "--kafka_topic=t"});
  EXPECT_EQ(logged_, "");
  EXPECT_EQ(load({"dump", config("producer=redis")}).text("producer"), "stdout");
  load({"--kafka_version=1", "--log_level=ERROR"});
  EXPECT_EQ(logged_, "");
}

TEST(ConfigParsers, AnswerAnyTextWithSettingsOrAnError) {
  const Words pieces = {"host", "kafka", "=", ": ", " ", "\n", "\r", "\\", "\\u", "00e9", "d83d", "#",
                        "[",    "]",     "{", "}",  ",", "- ", "&a", "*a", "'",   "?",    "!",    "---"};
  std::mt19937 random(7);
  std::size_t read = 0;
  std::size_t refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (auto count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
    try {
      read += (round % 2 == 0 ? parse_properties(option_table(), text, "file")
                              : parse_yaml(option_table(), text, "file"))
                  .size();
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(read, 0U);
  EXPECT_GT(refused, 0U);
}

TEST_F(OptionsTest, PrintsHelpForACommandOrAGroup) {
  const struct {
    Words words;
    const char* has;
    const char* lacks;
  } cases[] = {
      {{"--help", "--config=missing"}, "--output_file=FILE", "--master_recovery"},
      {{"-h"}, "rowcast seek", "Where dump starts"},
      {{"dump", "--help"}, "--schema_file", "--output_file"},
      {{"--help", "seek"}, "--skip", "Where dump starts"},
      {{"--help", "kafka"}, "--kafka.KEY", "--host"},
      {{"--help=all"}, "--redis_host", "# Options"},
      {{"--version"}, "rowcast 0.", "Usage"},
  };
  for (const auto& c : cases) {
    EXPECT_FALSE(attempt(c.words));
    EXPECT_THAT(printed_, HasSubstr(c.has)) << error_;
    EXPECT_THAT(printed_, Not(HasSubstr(c.lacks)));
  }
}

TEST_F(OptionsTest, ThePageIsCurrent) {
  attempt({"--help", "markdown"});
  EXPECT_EQ(contents("docs/options.md"), printed_) << "Run: build/rowcast --help markdown > docs/options.md";
}

TEST_F(OptionsTest, TheExamplesLoadEvenWithEveryOptionUncommented) {
  for (const std::string path : {"config/config.properties.example", "config/config.example.yaml"}) {
    EXPECT_EQ(load({"--config", path}).text("user"), "rowcast");
    EXPECT_EQ(logged_, "");
    std::istringstream lines(contents(path));
    std::string text;
    for (std::string line; std::getline(lines, line);) {
      text += line.substr(line.starts_with('#') && !line.starts_with("# ") ? 1 : 0) + '\n';
    }
    EXPECT_TRUE(load({config(text, path.substr(path.rfind('.')))}).flag("gtid_mode"));
    EXPECT_EQ(logged_, "");
  }
}

TEST_F(OptionsTest, GivesEachHostTheAccount) {
  load({"--host=a, b:2,::1,[::2]:3,[::3]", "--port=9", "--user=u", "--password=p"});
  Words found;
  for (const Endpoint& e : endpoints_)
    found.push_back(fmt::format("{} {} {}{}", e.host, e.port, e.user, e.password));
  EXPECT_THAT(found, ElementsAre("a 9 up", "b 2 up", "::1 9 up", "::2 3 up", "::3 9 up"));

  load({"--user=u", "--password=p", "--port=9", "--ssl=REQUIRED", "--replication_host=r",
        "--replication_user=v", "--replication_jdbc_options=connectTimeout=1500"});
  const Endpoint& source = endpoints_.at(0);
  EXPECT_EQ(fmt::format("{} {} {}{}", source.host, source.port, source.user, source.password), "r 3306 v");
  EXPECT_EQ(source.ssl, SslMode::kRequired);
  EXPECT_EQ(source.connect_timeout_seconds, 2U);
}

TEST_F(OptionsTest, JdbcOptionsRaiseTlsAndNeverLowerIt) {
  const std::tuple<const char*, const char*, SslMode> cases[] = {
      {"DISABLED", "useSSL=false", SslMode::kDisabled},
      {"DISABLED", "useSSL=true", SslMode::kPreferred},
      {"DISABLED", "useSSL=true&requireSSL=yes", SslMode::kRequired},
      {"REQUIRED", "verifyServerCertificate=true", SslMode::kVerifyCa},
      {"PREFERRED", "sslMode=VERIFY_IDENTITY", SslMode::kVerifyIdentity},
      {"VERIFY_CA", "sslMode=DISABLED&useSSL=false", SslMode::kVerifyCa},
  };
  for (const auto& [ssl, jdbc, want] : cases) {
    load({"--user=u", "--ssl", ssl, "--jdbc_options", jdbc});
    EXPECT_EQ(endpoints_.at(0).ssl, want) << jdbc;
  }
}

TEST_F(OptionsTest, EachOutputFlagSetsItsOwnField) {
  const std::pair<std::string, bool OutputConfig::*> fields[] = {
      {"commit_info", &OutputConfig::commit_info},
      {"xoffset", &OutputConfig::xoffset},
      {"nulls", &OutputConfig::nulls},
      {"binlog_position", &OutputConfig::binlog_position},
      {"gtid_position", &OutputConfig::gtid_position},
      {"server_id", &OutputConfig::server_id},
      {"thread_id", &OutputConfig::thread_id},
      {"schema_id", &OutputConfig::schema_id},
      {"row_query", &OutputConfig::row_query},
      {"primary_keys", &OutputConfig::primary_keys},
      {"primary_key_columns", &OutputConfig::primary_key_columns},
      {"push_timestamp", &OutputConfig::push_timestamp},
      {"null_zerodates", &OutputConfig::null_zerodates},
  };
  const OutputConfig defaults;
  for (const auto& [name, field] : fields) {
    load({"--gtid_mode", "--output_" + name, defaults.*field ? "false" : "true"});
    for (const auto& other : fields) {
      EXPECT_EQ(output_.*other.second != defaults.*other.second, other.first == name) << name;
    }
  }
}

TEST_F(OptionsTest, ConfiguresKafkaAndItsRouting) {
  const std::pair<const char*, PartitionBy> rules[] = {
      {"database", PartitionBy::kDatabase},      {"table", PartitionBy::kTable},
      {"primary_key", PartitionBy::kPrimaryKey}, {"transaction_id", PartitionBy::kTransactionId},
      {"thread_id", PartitionBy::kThreadId},     {"random", PartitionBy::kRandom},
  };
  for (const auto& [name, want] : rules) {
    load({"--output_records", "--producer_partition_by=column", "--producer_partition_columns=a, b",
          "--producer_partition_by_fallback", name});
    EXPECT_EQ(output_.routing.partition_by, PartitionBy::kColumn);
    EXPECT_EQ(output_.routing.partition_fallback, want);
    EXPECT_THAT(output_.routing.partition_columns, ElementsAre("a", "b"));
  }
  const auto delivery = delivery::delivery_config(load(
      {"--producer=kafka", "--kafka.bootstrap.servers=k:1", "--memory_limit=8M", "--dead_letter_topic=d",
       "--kafka_key_format=array", "--kafka_partition_hash=murmur3", "--encrypt=all", "--secret_key=k"}));
  EXPECT_EQ(delivery.memory_bytes, 4U << 20);
  EXPECT_TRUE(delivery.dead_letters);
  EXPECT_TRUE(output_.routing.enabled);
  EXPECT_EQ(output_.routing.key_format, KeyFormat::kArray);
  EXPECT_EQ(output_.routing.partition_hash, PartitionHash::kMurmur3);
  EXPECT_EQ(output_.encrypt, Encryption::kAll);
}

}  // namespace
}  // namespace rowcast
