// What holds for every format.
#include "rowcast/formats/formats.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <thread>

#include "rowcast/row/packed_rows.h"

namespace rowcast {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Variant {
  std::string name;
  std::function<FormatFactory(OutputConfig)> make;
};

void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

Variant maxwell(std::string name, Encryption encryption) {
  return {std::move(name), [=](OutputConfig config) -> FormatFactory {
            config.binlog_position = config.gtid_position = config.server_id = config.thread_id = true;
            config.schema_id = config.row_query = config.push_timestamp = true;
            config.camel_case = encryption == Encryption::kData;
            config.encrypt = encryption;
            config.secret_key = "0123456789abcdef";
            return [=] { return make_maxwell_format(config); };
          }};
}

Variant debezium_with(std::string name, const std::map<std::string, std::string>& properties) {
  return {std::move(name), [=](const OutputConfig& output) -> FormatFactory {
            return [=, config = DebeziumConfig::parse(properties)] {
              return make_debezium_format(output, config);
            };
          }};
}

Variant plain(std::string name, std::unique_ptr<Format> (*make)(const OutputConfig&)) {
  return {std::move(name),
          [=](const OutputConfig& config) -> FormatFactory { return [=] { return make(config); }; }};
}

// The columns are named like the members that a fingerprint leaves out.
Table sample_table() {
  Table table{.name = {"d", "t"}, .charset = &Charset::utf8mb4()};
  table.columns = {
      {.name = "id", .nullable = false},
      {.name = "ts"},
      {.name = "ts_ms"},
      {.name = "xid"},
      {.name = "pos", .type = ColumnType::kDouble},
      {.name = "note", .type = ColumnType::kVarChar, .length = 99, .charset = &Charset::utf8mb4()}};
  table.keys = {{"PRIMARY", KeyKind::kPrimary, {"id"}}};
  return table;
}

using Values = std::vector<std::string>;
const Values kValues = {"1", "2", "3", "4", "5.5", "marker"};

class EveryFormat : public testing::TestWithParam<std::tuple<Variant, bool>> {
 protected:
  EveryFormat() { config.routing.enabled = std::get<1>(GetParam()); }

  [[nodiscard]] FormatFactory factory() const { return std::get<0>(GetParam()).make(config); }
  [[nodiscard]] bool is(std::string_view prefix) const {
    return std::get<0>(GetParam()).name.starts_with(prefix);
  }

  [[nodiscard]] static std::string value_in(const Format& format, const MessageBatch& batch) {
    if (!batch.messages.empty()) return std::string(batch.value(batch.messages.front()));
    return std::string(batch.bytes.text().substr(0, batch.bytes.size() - format.framing().terminator.size()));
  }

  [[nodiscard]] MessageBatch batch_of(Format& format, const Envelope& envelope, const Values& values,
                                      RowMap row = {}) const {
    const auto plan = plan_for_packing(table, true);
    std::vector<Buffer> packed(values.size());
    std::vector<Cell> cells;
    for (std::size_t i = 0; i < values.size(); ++i) {
      pack_value(plan->columns[i], values[i], packed[i]);
      cells.push_back(
          {packed[i].bytes().data(), static_cast<std::uint32_t>(packed[i].size()), Cell::State::kValue});
    }
    row.plan = plan.get();
    row.envelope = &envelope;
    (row.kind == RowKind::kDelete ? row.before : row.after) = cells;
    MessageBatch batch;
    format.compile(config.transforms.project(plan))->encode(row, batch);
    return batch;
  }

  // Each message comes from a new Format, as it does after a restart.
  [[nodiscard]] std::string encode(const Envelope& envelope, const Values& values = kValues,
                                   const RowMap& row = {}) const {
    const auto writer = factory()();
    return value_in(*writer, batch_of(*writer, envelope, values, row));
  }

  template <typename Write>
  [[nodiscard]] std::string written_by(Write write) const {
    const auto writer = factory()();
    MessageBatch batch;
    write(*writer, batch);
    return batch.bytes.empty() ? "" : value_in(*writer, batch);
  }

  std::shared_ptr<const Table> table = std::make_shared<const Table>(sample_table());
  OutputConfig config;
  Gtid gtid{.mariadb = true, .domain = 0, .server_id = 1, .number = 5};
  Envelope primary{1, 1700000000, 9, "a.000001", 4, &gtid, 11, 12, 13, "INSERT ...", 100, 2};
  Envelope replica{2,  1700000000,   70000, "replica.000022", 5000, &gtid,
                   11, std::nullopt, 3,     std::nullopt,     9000, 4000};
  Envelope first_read{
      .serial = 3, .timestamp = 1700000000, .file = "a.000001", .offset = 4, .is_snapshot = true};
  Envelope second_read{.serial = 4,
                       .timestamp = 1800000000,
                       .file = "b.000002",
                       .offset = 999,
                       .schema_id = 7,
                       .first_seqno = 1 << 20,
                       .commit_time_us = 1800000000123456,
                       .is_snapshot = true};
};

TEST_P(EveryFormat, RecognisesAChangeFromAnotherServer) {
  const auto format = factory()();
  EXPECT_NE(encode(primary), encode(replica));
  EXPECT_EQ(format->fingerprint(encode(primary)),
            format->fingerprint(encode(replica, kValues, {.index_in_event = 3})));
  EXPECT_EQ(format->kind_of(encode(primary)), LineKind::kChange);

  const auto truncation = [&](const Envelope& envelope) {
    return written_by(
        [&](Format& writer, MessageBatch& out) { writer.encode_truncate(*table, envelope, out); });
  };
  EXPECT_TRUE(format->same_value(truncation(primary), truncation(replica)));

  const auto ddl = [&](DdlChange::Kind kind, std::string_view sql, const Envelope& envelope) {
    return written_by([&](Format& writer, MessageBatch& out) {
      writer.encode_ddl({kind, table->name, table->name}, sql, envelope, out);
    });
  };
  using enum DdlChange::Kind;
  EXPECT_TRUE(format->same_value(ddl(kTableDrop, "DROP TABLE `t`", primary),
                                 ddl(kTableDrop, "DROP TABLE IF EXISTS `t`", replica)));
  EXPECT_TRUE(format->same_value(ddl(kTableAlter, "ALTER TABLE t ADD a INT", primary),
                                 ddl(kTableAlter, "ALTER TABLE t ADD a INT", replica)));
  EXPECT_FALSE(format->same_value(ddl(kTableAlter, "ALTER TABLE t ADD a INT", primary),
                                  ddl(kTableAlter, "ALTER TABLE t ADD b INT", primary)));
}

TEST_P(EveryFormat, RecognisesASnapshotsRowThatIsReadAgain) {
  const auto format = factory()();
  const std::string first = encode(first_read, kValues, {.snapshot = SnapshotMark::kFirst});
  const std::string again = encode(second_read, kValues, {.xoffset = 5, .snapshot = SnapshotMark::kInitial});
  EXPECT_EQ(format->fingerprint(first), format->fingerprint(again));
  EXPECT_EQ(format->kind_of(first), is("Canal") ? LineKind::kChangeOrSnapshotRow : LineKind::kSnapshotRow);
  EXPECT_FALSE(format->same_value(first, encode(primary)));
}

TEST_P(EveryFormat, TellsMarkersFromChanges) {
  const auto format = factory()();
  for (const auto& [edge, kind] : {std::pair(SnapshotEdge::kStart, LineKind::kSnapshotStart),
                                   std::pair(SnapshotEdge::kComplete, LineKind::kSnapshotComplete)}) {
    const auto marker = [&, which = edge](const Envelope& envelope) {
      return written_by([&](Format& writer, MessageBatch& out) {
        writer.encode_snapshot_edge(which, *table, envelope, out);
      });
    };
    EXPECT_EQ(format->kind_of(marker(first_read)), is("Maxwell") ? kind : LineKind::kChange);
    EXPECT_TRUE(format->same_value(marker(first_read), marker(second_read)));
  }
  const std::string heartbeat =
      written_by([](Format& writer, MessageBatch& out) { writer.encode_heartbeat(out); });
  EXPECT_EQ(format->kind_of(heartbeat), is("Debezium") ? LineKind::kHeartbeat : LineKind::kChange);
}

TEST_P(EveryFormat, NeverEquatesDifferentChanges) {
  const auto format = factory()();
  std::set<std::string> fingerprints;
  const auto expect_new = [&](const std::string& value) {
    EXPECT_TRUE(fingerprints.insert(format->fingerprint(value)).second) << value;
  };
  for (const bool is_snapshot : {false, true}) {
    const Envelope& envelope = is_snapshot ? first_read : primary;
    const RowMap row{.snapshot = is_snapshot ? SnapshotMark::kRequested : SnapshotMark::kNone};
    expect_new(encode(envelope, kValues, row));
    for (std::size_t i = 0; i < kValues.size(); ++i) {
      Values changed = kValues;
      changed[i] = "77";
      expect_new(encode(envelope, changed, row));
    }
    for (const char* note : {R"(","ts":1,")", R"(","ts":2,")", R"({"ts_ms":1})", R"({"ts_ms":2})"})
      expect_new(encode(envelope, {"1", "2", "3", "4", "5.5", note}, row));
  }
  expect_new(encode(primary, kValues, {.kind = RowKind::kDelete}));
  ++primary.timestamp;
  expect_new(encode(primary));
  ++gtid.number;
  expect_new(encode(primary));
  Table other = *table;
  other.name.table = "u";
  table = std::make_shared<const Table>(other);
  expect_new(encode(primary));
}

TEST_P(EveryFormat, TakesAnyBytesForALine) {
  const auto format = factory()();
  const std::string whole = encode(first_read, kValues, {.snapshot = SnapshotMark::kRequested});
  std::mt19937 random(17);
  for (int i = 0; i < 100; ++i) {
    const std::string cut = whole.substr(0, random() % whole.size());
    EXPECT_EQ(format->fingerprint(cut), cut);
    EXPECT_EQ(format->kind_of(cut), LineKind::kChange);
    std::string damaged = whole;
    damaged[random() % whole.size()] = static_cast<char>(random());
    EXPECT_NO_THROW((void)format->fingerprint(damaged));
  }
}

TEST_P(EveryFormat, GivesTheSameMessagesOnSeveralThreads) {
  const FormatFactory make = factory();
  std::array<MessageBatch, 4> batches;
  {
    std::vector<std::jthread> workers;
    for (MessageBatch& batch : batches)
      workers.emplace_back([&] { batch = batch_of(*make(), primary, kValues); });
  }
  const auto format = make();
  EXPECT_FALSE(format->is_stateful());
  for (const MessageBatch& batch : batches) {
    EXPECT_TRUE(format->same_value(value_in(*format, batch), value_in(*format, batches[0])));
    if (!config.routing.enabled) continue;
    EXPECT_EQ(batch.key(batch.messages.at(0)), batches[0].key(batches[0].messages.at(0)));
    EXPECT_EQ(batch.routes.at(0)->headers, batches[0].routes.at(0)->headers);
  }
}

// A format that cannot mask must leave such a column out.
TEST_P(EveryFormat, PublishesNothingThatTheProjectionHides) {
  const NamePatterns note{{Pattern::exact("d.t.note")}};
  const auto published = [&] {
    const auto format = factory()();
    return format->fingerprint(value_in(*format, batch_of(*format, primary, kValues)));
  };
  EXPECT_THAT(published(), HasSubstr("marker"));
  for (const TransformConfig& hiding :
       {TransformConfig{.exclude_columns = "NOTE"},
        TransformConfig{.value_rules = {.columns = {.exclude = note}}},
        TransformConfig{.value_rules = {.masks = {{note, {Mask::Kind::kTruncate, 2}}}}}}) {
    config.transforms = Transforms(hiding);
    EXPECT_THAT(published(), Not(HasSubstr("marker")));
  }
}

INSTANTIATE_TEST_SUITE_P(
    , EveryFormat,
    testing::Combine(testing::Values(maxwell("Maxwell", Encryption::kNone),
                                     maxwell("MaxwellDataEncrypted", Encryption::kData),
                                     maxwell("MaxwellAllEncrypted", Encryption::kAll),
                                     debezium_with("Debezium", {{"include.query", "true"}}),
                                     debezium_with("DebeziumBare", {{"schemas.enable", "false"},
                                                                    {"replace.null.with.default", "false"}}),
                                     plain("Avro", make_avro_format), plain("Canal", make_canal_format)),
                     testing::Bool()),
    [](const auto& test) {
      return std::get<0>(test.param).name + (std::get<1>(test.param) ? "Routed" : "");
    });

TEST(Debezium, IsStatefulWithTransactionMetadata) {
  EXPECT_TRUE(make_debezium_format({}, DebeziumConfig::parse({{"provide.transaction.metadata", "true"}}))
                  ->is_stateful());
}

}  // namespace
}  // namespace rowcast
