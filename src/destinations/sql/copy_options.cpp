#include "rowcast/destinations/sql/copy_options.h"

#include <fmt/format.h>

#include <random>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/mysql/endpoint_options.h"
#include "rowcast/transform/transform_options.h"

namespace rowcast::sql {
namespace {

// A server has many addresses, and two can have one server_id, but only one sees a lock that it has given.
// The result is empty if one of the two cannot be asked.
std::optional<bool> is_same_server(const Endpoint& source, const Url& url) {
  if (source.host == url.host && source.port == url.port) return true;
  try {
    const std::string lock = fmt::format("'rowcast-probe-{}'", std::random_device()());
    const auto target = connect(url);
    (void)target->query(fmt::format("SELECT GET_LOCK({}, 0)", lock));
    return Connection(source).query(fmt::format("SELECT IS_USED_LOCK({})", lock)).at(0).at(0).has_value();
  } catch (const Error& failure) {
    log::debug("Cannot tell whether {} is the source: {}", url.shown(), failure.what());
    return std::nullopt;
  }
}

}  // namespace

Url target_url(const Options& options) {
  Url url = Url::parse(options.text(options.given("jdbcUrl") ? "jdbcUrl" : "sql_url"));
  if (options.given("userName")) url.user = options.text("userName");
  if (options.given("jdbcUrl") && options.given("password")) url.password = options.text("password");
  if (options.given("sql_password")) url.password = options.text("sql_password");
  return url;
}

CopyConfig copy_config(const Options& options, const Filter& filter) {
  return {.url = target_url(options),
          .client_id = options.text("client_id"),
          .follows_ddl = options.flag("sql_ddl"),
          .drops_tables = options.flag("sql_drop_tables"),
          .keep = options.choice<Keep>("sql_keep"),
          .is_for_cutover = options.command() == Command::kCutover,
          .batch_bytes = options.number("memory_limit") / 16,
          .captures =
              [&filter](const TableName& name) {
                return filter.may_copy(name) && !is_server_database(name.database);
              },
          .transforms = Transforms(transform_config(options)),
          .filter = &filter,
          .type_rules = TypeRules(options.text("sql_types")),
          .copies_indexes = options.flag("sql_indexes")};
}

Cadence copy_cadence(const Options& options) {
  const auto either = [&](const char* jdbc, const char* own) {
    return options.number(options.number(jdbc) > 0 ? jdbc : own);
  };
  return {either("batchSize", "sql_batch_size"),
          std::chrono::milliseconds(either("timeoutMs", "sql_timeout_ms"))};
}

bool narrow_to_copy(const Options& options, Filter& filter) {
  const Url url = target_url(options);
  bool is_source = false;
  bool is_certain = true;
  if (url.dialect->may_be_source) {
    is_source = std::ranges::any_of(source_endpoints(options), [&](const Endpoint& source) {
      const std::optional<bool> is_same = is_same_server(source, url);
      is_certain &= is_same.has_value();
      return is_same.value_or(false);
    });
  }
  if (is_source && url.database.empty())
    throw Error("sql_url is the source itself. Name another server, or a database for the copy.");
  filter.narrow([own = is_source ? url.database : ""](const TableName& name) {
    return !is_server_database(name.database) && name.database != own;
  });
  return is_source || is_certain;
}

}  // namespace rowcast::sql
