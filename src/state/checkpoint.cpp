#include "rowcast/state/checkpoint.h"

#include <nlohmann/json.hpp>

#include "rowcast/base/compact_json.h"
#include "rowcast/schema/table_name_json.h"

namespace rowcast {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartialTransaction, group, first_offset, rows_delivered, filter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UndecidedXa, xid, group)

static void to_json(json& stored, const SnapshotJob& job) {
  stored = {{"id", job.id},
            {"request", job.request},
            {"table", job.table},
            {"where", job.where},
            {"started", job.started},
            {"key_columns", job.key_columns},
            {"key_order", job.key_order},
            {"after", job.range.after},
            {"until", job.range.until},
            {"scanned", job.scanned},
            {"rereads", job.rereads},
            {"rows", job.rows},
            {"expected_rows", job.expected_rows}};
  if (job.only_rereads) stored["only_rereads"] = true;
  if (job.comment) stored["comment"] = *job.comment;
}

static void from_json(const json& stored, SnapshotJob& job) {
  job = {.id = stored.value("id", std::uint64_t{0}),
         .request = stored.at("request"),
         .table = stored.at("table"),
         .where = stored.at("where"),
         .started = stored.at("started"),
         .key_columns = stored.at("key_columns"),
         .key_order = stored.at("key_order"),
         .range = {stored.at("after"), stored.value("until", KeyLiterals())},
         .scanned = stored.at("scanned"),
         .rereads = stored.at("rereads"),
         .rows = stored.at("rows"),
         .expected_rows = stored.at("expected_rows"),
         .only_rereads = stored.value("only_rereads", false)};
  if (stored.contains("comment")) job.comment = stored.at("comment").get<std::string>();
}

static void to_json(json& stored, const SnapshotProgress& progress) {
  stored = {{"jobs", progress.jobs},
            {"initial_has_rows", progress.initial_has_rows},
            {"finished_request", progress.finished_request},
            {"finished_rows", progress.finished_rows},
            {"failure", progress.failure}};
  if (progress.initial_after) stored["initial_after"] = *progress.initial_after;
}

static void from_json(const json& stored, SnapshotProgress& progress) {
  progress = {.jobs = stored.at("jobs"),
              .initial_has_rows = stored.at("initial_has_rows"),
              .finished_request = stored.at("finished_request"),
              .finished_rows = stored.at("finished_rows"),
              .failure = stored.at("failure")};
  // The first release stored no ids.
  for (std::size_t i = 0; i < progress.jobs.size(); ++i) {
    if (progress.jobs[i].id == 0) progress.jobs[i].id = i + 1;
  }
  if (stored.contains("initial_after")) progress.initial_after = stored.at("initial_after").get<TableName>();
}

namespace {

constexpr int kCheckpointFormat = 1;

json json_of(const Position& position) {
  json stored = {{"server", position.server},
                 {"file", position.at.file},
                 {"offset", position.at.offset},
                 {"file_created", position.file_created},
                 {"by_gtid", position.by_gtid}};
  if (position.gtids) stored["gtids"] = position.gtids->text();
  return stored;
}

Position position_of(const json& stored) {
  Position position{.server = stored.at("server"),
                    .at = {stored.at("file"), stored.at("offset")},
                    .file_created = stored.at("file_created"),
                    .by_gtid = stored.at("by_gtid")};
  if (stored.contains("gtids")) position.gtids = GtidSet::parse(stored.at("gtids").get<std::string>());
  return position;
}

Checkpoint checkpoint_of(const json& stored) {
  if (const int format = stored.at("format"); format > kCheckpointFormat) {
    throw Error("The checkpoint has format {}, written by a newer version of rowcast. Run that version.",
                format);
  }
  Checkpoint checkpoint{.position = position_of(stored.at("position")),
                        .undecided = stored.at("undecided"),
                        .next_seqno = stored.value("next_seqno", std::uint64_t{0}),
                        .snapshot = stored.value("snapshot", SnapshotProgress()),
                        .announces_schema = stored.value("announces_schema", false),
                        .stuck = stored.at("stuck"),
                        .history = stored.at("history"),
                        .schema_id = stored.at("schema_id"),
                        .capture_pending = stored.at("capture_pending"),
                        .from_maxwell = stored.value("from_maxwell", false),
                        .has_unconfirmed_tables = stored.value("has_unconfirmed_tables", false),
                        .lower_case_table_names = stored.at("lower_case_table_names"),
                        .sequence = stored.at("sequence"),
                        .is_moved = stored.value("is_moved", false),
                        .client_id = stored.at("client_id"),
                        .scopes = stored.value("scopes", std::vector<std::uint32_t>()),
                        .maxwell_database = stored.value("maxwell_database", ""),
                        .init_position = stored.at("init_position"),
                        .resume_token = stored.at("mark")};
  if (stored.contains("partial")) checkpoint.partial = stored.at("partial").get<PartialTransaction>();
  if (stored.contains("oldest_prepare")) checkpoint.oldest_prepare = position_of(stored.at("oldest_prepare"));
  return checkpoint;
}

template <typename Convert>
auto parse(std::string_view stored, Convert convert) {
  try {
    return convert(json::parse(stored));
  } catch (const json::exception& failure) {
    throw Error("A saved position is damaged: {}. Restore the state from a backup.", failure.what());
  }
}

}  // namespace

void SnapshotProgress::add(SnapshotJob job) {
  job.id = jobs.empty() ? 1 : jobs.back().id + 1;
  jobs.push_back(std::move(job));
}

std::string serialize(const Checkpoint& checkpoint) {
  json stored = {{"format", kCheckpointFormat},
                 {"position", json_of(checkpoint.position)},
                 {"undecided", checkpoint.undecided},
                 {"next_seqno", checkpoint.next_seqno},
                 {"snapshot", checkpoint.snapshot},
                 {"from_maxwell", checkpoint.from_maxwell},
                 {"has_unconfirmed_tables", checkpoint.has_unconfirmed_tables},
                 {"announces_schema", checkpoint.announces_schema},
                 {"is_moved", checkpoint.is_moved},
                 {"stuck", checkpoint.stuck},
                 {"history", checkpoint.history},
                 {"schema_id", checkpoint.schema_id},
                 {"capture_pending", checkpoint.capture_pending},
                 {"lower_case_table_names", checkpoint.lower_case_table_names},
                 {"sequence", checkpoint.sequence},
                 {"client_id", checkpoint.client_id},
                 {"scopes", checkpoint.scopes},
                 {"maxwell_database", checkpoint.maxwell_database},
                 {"init_position", checkpoint.init_position},
                 {"mark", checkpoint.resume_token}};
  if (checkpoint.partial) stored["partial"] = *checkpoint.partial;
  if (checkpoint.oldest_prepare) stored["oldest_prepare"] = json_of(*checkpoint.oldest_prepare);
  return compact_json(stored);
}

std::string serialize(const Position& position) { return compact_json(json_of(position)); }

Checkpoint deserialize_checkpoint(std::string_view stored) { return parse(stored, checkpoint_of); }

Position deserialize_position(std::string_view stored) { return parse(stored, position_of); }

}  // namespace rowcast
