
#include <filesystem>

#include "rowcast/base/text.h"
#include "rowcast/cli/settings.h"
#include "rowcast/io/file.h"
#include "rowcast/transform/transform_options.h"

namespace rowcast {
namespace {

std::shared_ptr<const SchemaFile> read_schema_file(const Options& options) {
  constexpr std::size_t kLargestBytes = std::size_t{256} << 20;
  return std::make_shared<SchemaFile>(
      options.text("schema_file"), options.file_text("schema_file", kLargestBytes), options.text("database"));
}

void make_private(const std::string& state_dir) {
  using std::filesystem::perms;
  if ((std::filesystem::status(state_dir).permissions() & (perms::group_all | perms::others_all)) ==
      perms::none)
    return;
  std::error_code failure;
  std::filesystem::permissions(state_dir, perms::owner_all, failure);
  if (!failure) return;
  throw Error(
      "With mask, only rowcast's user may read state_dir, but {} cannot be made private: {}. Name a new "
      "directory within it, and move the state there.",
      state_dir, failure.message());
}

// Spill files go to the state directory, where there is one to write to.
std::string spill_directory(const Options& options) {
  const bool keeps_state = options.command() == Command::kRun && !options.flag("replay");
  std::error_code failure;
  // With state in MySQL, a container may have no writable directory but that for temporary files.
  if (keeps_state) std::filesystem::create_directories(options.text("state_dir"), failure);
  // The state can hold clear values: defaults, and the key at which a snapshot resumes.
  if (keeps_state && !failure && !options.text("mask").empty()) make_private(options.text("state_dir"));
  return keeps_state && !failure ? options.text("state_dir")
                                 : std::filesystem::temp_directory_path().string();
}

}  // namespace

PipelineConfig pipeline_config(const Options& options) {
  return {.filter = Filter(options.text("filter")),
          .filter_text = options.text("filter"),
          .transforms = Transforms(transform_config(options)),
          .output_ddl = options.flag("output_ddl") || options.given("javascript") ? DdlAudience::kMaxwell
                                                                                  : DdlAudience::kNone,
          .output_truncate = options.flag("output_truncate"),
          .output_row_query = options.flag("output_row_query") || options.given("javascript"),
          .skips_statement_dml = options.text("on_statement_dml") == "skip",
          .given_schema = options.given("schema_file") ? read_schema_file(options) : nullptr,
          .spill_directory = spill_directory(options),
          .memory_limit = options.number("memory_limit"),
          .encoder_threads = options.number("encoder_threads"),
          .snapshot_connections = options.number("snapshot_connections")};
}

Source source_of(const Options& options, bool gtid_mode) {
  return {source_endpoints(options), gtid_mode, schema_endpoint(options)};
}

TableName table_option(const Options& options) {
  const std::string table = options.text("table");
  if (options.given("database") && !table.empty()) return {options.text("database"), table};
  const std::size_t dot = table.find('.');
  if (dot == std::string::npos || dot == 0 || dot + 1 == table.size()) {
    throw Error("A table needs its database. Write --database=NAME --table=NAME, or --table=DATABASE.TABLE.");
  }
  return {table.substr(0, dot), table.substr(dot + 1)};
}

std::optional<Coordinates> init_position(const Options& options) {
  if (!options.given("init_position")) return std::nullopt;
  const std::string text = options.text("init_position");
  auto position = Coordinates::parse(text);
  // Maxwell's form may end in a heartbeat, which is of no use here.
  const std::size_t last_colon = text.rfind(':');
  if (!position && parse_integer<std::uint64_t>(std::string_view(text).substr(last_colon + 1))) {
    position = Coordinates::parse(text.substr(0, last_colon));
  }
  if (!position) throw Error("init_position \"{:.200}\" must be FILE:OFFSET, such as binlog.000042:4.", text);
  return position;
}

Bound bound_option(const Options& options, std::string_view name) {
  return parse_bound(name, options.text(name),
                     std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

}  // namespace rowcast
