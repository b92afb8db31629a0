#include "rowcast/destinations/registry.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "rowcast/cli/load_options.h"

namespace rowcast {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Options daemon_options(Options::Values given) {
  return {option_table(), Command::kRun, {}, std::move(given)};
}

Requirements requirements_of(Options::Values given) {
  return configure_destination(daemon_options(std::move(given)))->requirements();
}

TEST(Registry, EachDestinationDeclaresWhatItUses) {
  for (const RegisteredDestination& destination : registered_destinations()) {
    SCOPED_TRACE(destination.name);
    for (const RequiredOption& required : destination.kind.required) {
      EXPECT_EQ(std::ranges::count(destination.kind.options.options, required.option, &OptionSpec::name), 1);
    }
    EXPECT_EQ(destination.kind.input_schemes.empty(), destination.kind.login_options.empty());
    if (!destination.factory) continue;
    EXPECT_NE(destination.factory->configure, nullptr);
    EXPECT_EQ(destination.kind.input_schemes.empty(), destination.factory->open_input == nullptr);
  }
}

TEST(Registry, NamesEachRequiredOptionThatIsMissing) {
  for (const RegisteredDestination& destination : registered_destinations()) {
    if (!destination.factory) continue;
    for (const RequiredOption& missing : destination.kind.required) {
      Options::Values given = {{"producer", std::string(destination.name)}};
      for (const RequiredOption& required : destination.kind.required) {
        if (&required != &missing) given.emplace(required.option, "x");
      }
      EXPECT_THAT([&] { requirements_of(given); },
                  ThrowsMessage<Error>(HasSubstr("Add --" + std::string(missing.option) + '=')));
    }
  }
}

TEST(Registry, ACopyTakesRowsAndCommitsBeforeDdlWhereDdlCommits) {
  const std::pair<const char*, bool> targets[] = {{"mysql://u:s3cret@h/d", true},
                                                  {"clickhouse://u:s3cret@h/d", true},
                                                  {"postgresql://u:s3cret@h/d", false},
                                                  {"sqlite:copy.db", false}};
  for (const auto& [url, ddl_commits] : targets) {
    SCOPED_TRACE(url);
    const auto copy = configure_destination(
        daemon_options({{"producer", "sql"}, {"sql_url", url}, {"sql_timeout_ms", "70"}}));
    const Requirements needs = copy->requirements();
    EXPECT_EQ(needs.payload, Payload::kRows);
    EXPECT_TRUE(needs.stores_checkpoint && needs.whole_transactions);
    EXPECT_EQ(needs.checkpoint_before_ddl, ddl_commits);
    EXPECT_EQ(needs.checkpoint_interval, milliseconds(70));
    EXPECT_THAT(copy->describe(), Not(HasSubstr("s3cret")));
  }
}

TEST(Registry, KafkaCommitsWellWithinItsTransactionTimeout) {
  Options::Values given = {{"producer", "kafka"}, {"kafka.bootstrap.servers", "k:1"}};
  EXPECT_FALSE(requirements_of(given).stores_checkpoint);
  EXPECT_EQ(requirements_of(given).checkpoint_interval, milliseconds(200));
  given["exactly_once"] = "true";
  EXPECT_TRUE(requirements_of(given).stores_checkpoint);
  EXPECT_EQ(requirements_of(given).checkpoint_interval, milliseconds(1000));
  given["kafka.transaction.timeout.ms"] = "4000";
  EXPECT_EQ(requirements_of(given).checkpoint_interval, milliseconds(500));
  given["kafka.transaction.timeout.ms"] = "0";
  EXPECT_EQ(requirements_of(given).checkpoint_interval, milliseconds(125));
}

TEST(Registry, PulsarsNamespaceIsAPrefixOutsideTheNameRules) {
  const Routing routing = requirements_of({{"producer", "pulsar"},
                                           {"pulsar_url", "pulsar://h:1"},
                                           {"pulsar_topic", "persistent://t/n/cdc.%{table}"}})
                              .routing.value();
  EXPECT_EQ(routing.topic_prefix, "persistent://t/n/");
  EXPECT_EQ(routing.topic, "cdc.%{table}");
  EXPECT_FALSE(requirements_of({}).routing);
}

TEST(OptionTable, JoinsGroupsOfOneNameAndRefusesASecondOptionOfOneName) {
  OptionTable table;
  table.add({"a", "A", {declare::flag("one", false, "")}});
  table.add({"b", "B", {declare::flag("two", false, "")}});
  table.add({"a", "Ignored", {declare::flag("three", false, "")}});
  ASSERT_EQ(table.groups().size(), 2U);
  EXPECT_EQ(table.groups().front().options.back().name, "three");
  EXPECT_THROW(table.add({"c", "C", {declare::flag("two", false, "")}}), std::logic_error);
}

}  // namespace
}  // namespace rowcast
