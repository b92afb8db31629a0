#include "destinations/kafka/kafka_settings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "rowcast/base/error.h"

namespace rowcast::kafka {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;

constexpr std::size_t kMemory = 32 << 20;

Settings translate(Properties given, bool exactly_once = false) {
  given.try_emplace("bootstrap.servers", "127.0.0.1:9092");
  return translate_settings({.settings = given,
                             .client_id = "shop",
                             .exactly_once = exactly_once,
                             .delivery = {.memory_bytes = kMemory}});
}

Properties native(const Properties& given) {
  Settings settings = translate(given);
  settings.producer.merge(settings.connection);
  return settings.producer;
}

std::string refusal(const Properties& given, bool exactly_once = false) {
  try {
    translate(given, exactly_once);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string file_with(const std::string& name, const std::string& bytes) {
  std::string path = testing::TempDir() + "rowcast-kafka-" + name;
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

TEST(KafkaSettings, AreSafeByDefault) {
  const Settings settings = translate({});
  EXPECT_THAT(settings.producer, IsSupersetOf(Properties{{"acks", "all"}, {"enable.idempotence", "true"}}));
  EXPECT_THAT(settings.warnings, IsEmpty());
  EXPECT_EQ(settings.transactional_id, "");
  EXPECT_EQ(translate({}, true).transactional_id, "rowcast-shop");
  EXPECT_EQ(translate({{"transactional.id", "mine"}}, true).transactional_id, "mine");
}

TEST(KafkaSettings, TranslateJavaNamesAndPassNativeOnes) {
  const std::string pem = file_with("store.pem", "-----BEGIN CERTIFICATE-----\n");
  const std::pair<Properties, Properties> cases[] = {
      {{{"compression.type", "snappy "}}, {{"compression.type", "snappy"}}},
      {{{"compression.codec", "gzip"}, {"compression.gzip.level", "3"}, {"compression.lz4.level", "9"}},
       {{"compression.type", "gzip"}, {"compression.level", "3"}}},
      {{{"send.buffer.bytes", "4096"}, {"receive.buffer.bytes", "-1"}},
       {{"socket.send.buffer.bytes", "4096"}}},
      {{{"queue.buffering.max.ms", "20"}}, {{"linger.ms", "20"}}},
      {{{"Linger.MS", "7"}}, {{"linger.ms", "7"}}},
      {{{"batch.num.messages", "50"}}, {{"batch.num.messages", "50"}}},
      {{{"ssl.endpoint.identification.algorithm", ""}}, {{"ssl.endpoint.identification.algorithm", "none"}}},
      {{{"ssl.truststore.location", pem}, {"ssl.truststore.type", "PEM"}}, {{"ssl.ca.location", pem}}},
      {{{"ssl.keystore.location", pem}}, {{"ssl.key.location", pem}, {"ssl.certificate.location", pem}}},
      {{{"ssl.truststore.certificates", "-----BEGIN CERTIFICATE----- AAAA BBBB-----END CERTIFICATE-----"}},
       {{"ssl.ca.pem", "-----BEGIN CERTIFICATE-----\nAAAA\nBBBB\n-----END CERTIFICATE-----\n"}}},
      {{{"ssl.cipher.suites", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, AES256-SHA"}},
       {{"ssl.cipher.suites", "ECDHE-RSA-AES128-GCM-SHA256:AES256-SHA"}}},
      {{{"sasl.jaas.config", R"(a.PlainLoginModule required username="u" password="p; =\"\\";)"}},
       {{"sasl.username", "u"}, {"sasl.password", R"(p; ="\)"}}},
      {{{"sasl.jaas.config", "a.ScramLoginModule  required\r\n password = 'p'\tusername=u"}},
       {{"sasl.username", "u"}, {"sasl.password", "p"}}},
  };
  for (const auto& [given, wanted] : cases) EXPECT_THAT(native(given), IsSupersetOf(wanted));
}

TEST(KafkaSettings, TakeACertificateAsAskingForTls) {
  EXPECT_THAT(native({{"ssl.ca.location", "ca.pem"}}), Contains(Pair("security.protocol", "SSL")));
  EXPECT_THAT(native({{"ssl.certificate.location", "c.pem"}, {"sasl.mechanism", "PLAIN"}}),
              Contains(Pair("security.protocol", "SASL_SSL")));
  for (const char* protocol : {"PLAINTEXT", "sasl_plaintext"})
    EXPECT_THROW(translate({{"ssl.ca.location", "ca.pem"}, {"security.protocol", protocol}}), Error);
}

TEST(KafkaSettings, ReachEveryClientThatTheyAreFor) {
  const Properties given = {{"bootstrap.servers", "127.0.0.1:9092"},
                            {"socket.timeout.ms", "7000"},
                            {"connections.max.idle.ms", "8000"},
                            {"session.timeout.ms", "45000"},
                            {"linger.ms", "9"}};
  const Properties of_all = {{"socket.timeout.ms", "7000"}, {"connections.max.idle.ms", "8000"}};
  EXPECT_THAT(connection_properties(given), IsSupersetOf(of_all));
  EXPECT_THAT(consumer_properties(given), IsSupersetOf(of_all));
  EXPECT_THAT(consumer_properties(given), Contains(Pair("session.timeout.ms", "45000")));
  EXPECT_THAT(consumer_properties(given), Not(Contains(Pair("linger.ms", "9"))));
  EXPECT_THAT(native(given), Not(Contains(Pair("session.timeout.ms", "45000"))));
}

TEST(KafkaSettings, TakeLimitsUnderEitherName) {
  const Settings java = translate({{"max.request.size", "2000"},
                                   {"buffer.memory", "1048576"},
                                   {"delivery.timeout.ms", "9000"},
                                   {"max.block.ms", "9223372036854775807"}});
  EXPECT_EQ(java.message_bytes, 2000);
  EXPECT_EQ(java.batch_bytes, 2000);
  EXPECT_EQ(java.delivery.memory_bytes, 1 << 20);
  EXPECT_EQ(java.delivery.ack_timeout.count(), 9000);
  EXPECT_EQ(translate({{"message.max.bytes", "3000"}}).message_bytes, 3000);
  EXPECT_EQ(translate({{"buffer.memory", "9999999999"}}).delivery.memory_bytes, kMemory);
  EXPECT_EQ(translate({{"batch.size", "0"}}).batch_bytes, 1);
}

TEST(KafkaSettings, HonourWeakOnesWithOneWarningExceptBesideExactlyOnce) {
  const Properties cases[] = {{{"acks", "1"}, {"retries", "0"}},
                              {{"acks", "0"}},
                              {{"retries", "0"}},
                              {{"enable.idempotence", "false"}},
                              {{"max.in.flight.requests.per.connection", "6"}}};
  for (const Properties& given : cases) {
    const std::string named = "kafka." + given.begin()->first + "=" + given.begin()->second;
    const Settings settings = translate(given);
    EXPECT_THAT(settings.producer, IsSupersetOf(given));
    EXPECT_THAT(settings.producer, Contains(Pair("enable.idempotence", "false")));
    EXPECT_THAT(settings.warnings, ElementsAre(HasSubstr(named)));
    EXPECT_THAT(refusal(given, true), HasSubstr(named));
  }
}

TEST(KafkaSettings, WarnOnceOfThoseThatOnlyJavaUses) {
  EXPECT_THAT(translate({{"metrics.num.samples", "2"}, {"ssl.protocol", "TLSv1.2"}}).warnings,
              ElementsAre(HasSubstr("kafka.metrics.num.samples, kafka.ssl.protocol")));
}

TEST(KafkaSettings, RefuseWhatCannotBeHonouredWithoutQuotingSecrets) {
  const std::pair<Properties, const char*> cases[] = {
      {{{"bootstrap.servers", " "}}, "kafka.bootstrap.servers=HOST:PORT"},
      {{{"lingr.ms", "hush"}}, "kafka.lingr.ms is not"},
      {{{"compression.type", "rar"}}, "kafka.compression.type cannot"},
      {{{"acks", "2"}}, "kafka.acks=2"},
      {{{"buffer.memory", "32M"}}, "whole number"},
      {{{"acks", "1"}, {"request.required.acks", "all"}}, "two values"},
      {{{"interceptor.classes", "a.B"}}, "Java code"},
      {{{"value.serializer", "a.AvroSerializer"}}, "UTF-8"},
      {{{"transactional.id", "t"}}, "exactly_once=true"},
      {{{"delivery.report.only.error", "true"}}, "set by rowcast"},
      {{{"ssl.enabled.protocols", "TLSv1.3"}}, "on the broker"},
      {{{"ssl.truststore.location", file_with("store.jks", "\xFE\xED\xFE\xED")},
        {"ssl.truststore.password", "hush"}},
       "keytool -importkeystore"},
      {{{"ssl.keystore.location", file_with("store.txt", "hush")}}, "neither PEM nor PKCS#12"},
      {{{"ssl.keystore.location", "/no/such/store"}}, "No such file"},
      {{{"sasl.jaas.config", "a.PlainLoginModule required username=\"u\" password=\"hush"}}, "in the form"},
      {{{"sasl.jaas.config", "hush"}}, "in the form"},
      {{{"sasl.jaas.config", "a.PlainLoginModule required password=\"hush\";"}}, "has no username"},
      {{{"sasl.jaas.config", "a.Krb5LoginModule required keyTab=\"hush\";"}}, "kafka.sasl.kerberos"},
  };
  for (const auto& [given, wanted] : cases) {
    EXPECT_THAT(refusal(given), HasSubstr(wanted));
    EXPECT_THAT(refusal(given), Not(HasSubstr("hush")));
  }
}

}  // namespace
}  // namespace rowcast::kafka
