#include "connection.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

using Setting = ClickhouseConnection::Setting;

constexpr Setting vital(std::string_view name, std::string_view value) { return {name, value, true}; }

// Every server knows these, and they could keep it from listing the others.
constexpr Setting kFirstSettings[] = {vital("read_overflow_mode", "throw"),
                                      vital("result_overflow_mode", "throw"),
                                      vital("timeout_overflow_mode", "throw"),
                                      vital("set_overflow_mode", "throw"),
                                      vital("extremes", "0"),
                                      {"max_rows_to_read", "0"},
                                      {"max_bytes_to_read", "0"},
                                      {"max_result_rows", "0"},
                                      {"max_result_bytes", "0"},
                                      {"max_rows_in_set", "0"},
                                      {"max_bytes_in_set", "0"},
                                      {"max_columns_to_read", "0"},
                                      {"max_execution_time", "0"}};

// A server refuses a setting that it does not know.
constexpr Setting kLaterSettings[] = {vital("async_insert", "0"),
                                      vital("send_progress_in_http_headers", "0"),
                                      vital("http_write_exception_in_output_format", "0"),
                                      vital("limit", "0"),
                                      vital("offset", "0"),
                                      vital("use_query_cache", "0"),
                                      vital("sort_overflow_mode", "throw"),
                                      vital("group_by_overflow_mode", "throw"),
                                      vital("read_overflow_mode_leaf", "throw"),
                                      vital("input_format_allow_errors_num", "0"),
                                      vital("input_format_allow_errors_ratio", "0"),
                                      vital("format_tsv_null_representation", "\\N"),
                                      vital("output_format_tsv_crlf_end_of_line", "0"),
                                      vital("do_not_merge_across_partitions_select_final", "0"),
                                      vital("data_type_default_nullable", "0"),
                                      vital("cast_keep_nullable", "0"),
                                      vital("date_time_output_format", "simple"),
                                      vital("use_skip_indexes_if_final_exact_mode", "1"),
                                      {"insert_deduplicate", "0"},
                                      {"insert_distributed_sync", "1"},
                                      {"select_sequential_consistency", "1"},
                                      {"input_format_values_interpret_expressions", "1"},
                                      {"force_primary_key", "0"},
                                      {"max_partitions_per_insert_block", "0"},
                                      {"max_table_size_to_drop", "0"},
                                      {"force_index_by_date", "0"},
                                      {"max_rows_to_sort", "0"},
                                      {"max_bytes_to_sort", "0"},
                                      {"max_rows_to_read_leaf", "0"},
                                      {"max_bytes_to_read_leaf", "0"}};

// clang-format off
constexpr int kTransientClickhouseErrors[] = {
    3, 32, 159, 209, 210, 279,          // Timeouts, and broken links between servers.
    173, 201, 202, 203, 241, 439, 745,  // Memory, quotas and load.
    75, 243, 252, 499, 692,             // The disk, the store of objects, and too many parts or mutations.
    236, 394, 473, 517, 733,            // Cancelled, or in the way of another operation.
    225, 242, 244, 254, 285, 286, 289, 319, 999};  // Replicas and their keeper.
// clang-format on

Rows read_tab_separated(std::string_view text) {
  Rows rows;
  std::vector<std::optional<std::string>> row(1, "");
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') {
      rows.push_back(std::exchange(row, {""}));
      row.reserve(rows.back().size());
    } else if (text[at] == '\t') {
      row.emplace_back("");
    } else if (text.substr(at, 2) == "\\N") {
      row.back().reset();
      ++at;
    } else if (text[at] == '\\' && ++at < text.size()) {
      const std::size_t letter = std::string_view("bfrnt0").find(text[at]);
      if (row.back()) *row.back() += letter == std::string_view::npos ? text[at] : "\b\f\r\n\t"[letter];
    } else if (row.back()) {
      const std::string_view rest = text.substr(at);
      const auto ends_run = [](char c) { return c == '\t' || c == '\n' || c == '\\'; };
      const std::string_view run(rest.begin(), std::ranges::find_if(rest, ends_run));
      row.back()->append(run);
      at += std::max<std::size_t>(run.size(), 1) - 1;
    }
  }
  return rows;
}

// Returns the body from the line without tabs where an exception has broken into the rows, if there is one.
std::string_view exception_among_rows(std::string_view body) {
  for (std::size_t at = 0; at < body.size();) {
    const std::string_view line = body.substr(at, body.find('\n', at) - at);
    const bool is_exception = line.starts_with("Code: ") && line.find("DB::") != std::string_view::npos &&
                              line.find('\t') == std::string_view::npos;
    if (is_exception) return body.substr(at);
    at += line.size() + 1;
  }
  return {};
}

std::unique_ptr<httplib::ClientImpl> http_client_of(const Url& url) {
  std::map<std::string, std::string> settings = {
      {"ssl", ""}, {"ssl_ca", ""}, {"ssl_cert", ""}, {"ssl_key", ""}};
  for (const auto& [name, value] : url.settings) {
    if (!settings.contains(name) || (name == "ssl" && value != "true" && value != "false"))
      Url::refuse_settings("ssl=true, ssl_ca, ssl_cert and ssl_key");
    settings[name] = value;
  }
  const bool names_certificate = url.settings.size() > url.settings.count("ssl");
  if (names_certificate && settings["ssl"] == "false")
    throw Error("sql_url names a certificate, which asks for TLS, but ssl is false. Remove one of them.");
  if (!names_certificate && settings["ssl"] != "true")
    return std::make_unique<httplib::ClientImpl>(url.host, url.port);
  auto client =
      std::make_unique<httplib::SSLClient>(url.host, url.port, settings["ssl_cert"], settings["ssl_key"]);
  if (!client->is_valid())
    throw Error("Cannot read the client certificate for {}. Check ssl_cert and ssl_key in sql_url.",
                url.shown());
  client->set_ca_cert_path(settings["ssl_ca"]);
  return client;
}

}  // namespace

ClickhouseConnection::ClickhouseConnection(const Url& url)
    : shown_(url.shown()), client_(http_client_of(url)) {
  if (!url.user.empty()) client_->set_basic_auth(url.user, url.password);
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_connection_timeout(10);
  client_->set_read_timeout(3600);
  client_->set_write_timeout(300);
  try {
    post("SELECT 1", path_);
  } catch (const TargetRefused& refusal) {
    throw Error("Cannot log in to {}: {}. Check sql_url, whose port is that of HTTP.", shown_,
                refusal.what());
  }
  adopt(kFirstSettings);
  std::vector<std::string> names;
  for (const Setting& setting : kLaterSettings) names.push_back(fmt::format("'{}'", setting.name));
  // The answer is one row, which only a profile's offset can take away.
  const std::string statement = fmt::format(
      "SELECT concat(' ', arrayStringConcat(groupArray(name), ' '), ' ') FROM system.settings WHERE name IN "
      "({}) FORMAT TabSeparated",
      fmt::join(names, ","));
  std::string known = post(statement, path_);
  if (known.empty()) known = post(statement, path_ + "&offset=0");
  std::vector<Setting> settings;
  std::ranges::copy_if(kLaterSettings, std::back_inserter(settings), [&](const Setting& setting) {
    return known.find(fmt::format(" {} ", setting.name)) != std::string::npos;
  });
  adopt(settings);
}

// A profile may forbid some of them, so after a refusal each is tried alone.
void ClickhouseConnection::adopt(std::span<const Setting> settings) {
  std::string path = path_;
  for (const Setting& setting : settings)
    path = httplib::append_query_params(path, {{std::string(setting.name), std::string(setting.value)}});
  try {
    post("SELECT 1", path);
    path_ = path;
  } catch (const TargetRefused& refusal) {
    if (settings.size() > 1) {
      for (const Setting& setting : settings) adopt({&setting, 1});
    } else if (settings.empty() || settings[0].is_vital) {
      throw Error("{} refused a setting that the copy depends on: {}. Allow it in the account's profile.",
                  shown_, refusal.what());
    } else {
      log::debug("ClickHouse keeps its own {}: {}", settings[0].name, refusal.what());
    }
  }
}

void ClickhouseConnection::execute(const std::string& statement) {
  if (const std::string answer = post(statement, path_); !trim(answer).empty()) fail(200, 0, answer);
}

Rows ClickhouseConnection::query(const std::string& statement) {
  return read_tab_separated(post(statement + " FORMAT TabSeparated", path_));
}

void ClickhouseConnection::stream(const std::string& statement, const RowVisitor& visit) {
  constexpr std::size_t kPieceBytes = std::size_t{256} << 10;
  httplib::Request request;
  request.method = "POST";
  request.path = path_;
  request.body = statement + " FORMAT TabSeparated";
  std::string unread;
  request.content_receiver = [&](const char* data, std::size_t size, std::uint64_t, std::uint64_t) {
    unread.append(data, size);
    if (unread.size() < kPieceBytes || std::memchr(data, '\n', size) == nullptr) return true;
    const std::string_view lines = std::string_view(unread).substr(0, unread.rfind('\n') + 1);
    if (!exception_among_rows(lines).empty()) return true;
    std::ranges::for_each(read_tab_separated(lines), visit);
    unread.erase(0, lines.size());
    return true;
  };
  httplib::Result result = client_->send(request);
  if (result) result->body = std::move(unread);
  std::ranges::for_each(read_tab_separated(body_of(std::move(result))), visit);
}

// A provider spares the library its own copy of a large statement.
std::string ClickhouseConnection::post(const std::string& statement, const std::string& path) {
  const auto provide = [&](std::size_t offset, std::size_t size, httplib::DataSink& sink) {
    return sink.write(&statement[offset], size);
  };
  return body_of(client_->Post(path, statement.size(), provide, "text/plain"));
}

// The status is sent before the work ends, so a 200 can still carry an exception.
std::string ClickhouseConnection::body_of(httplib::Result result) const {
  if (result.error() == httplib::Error::SSLServerVerification ||
      result.error() == httplib::Error::SSLLoadingCerts) {
    throw Error(
        "TLS with {} failed: {}. Check that ssl_ca is its authority's certificate, and that its certificate "
        "names the host.",
        shown_, httplib::to_string(result.error()));
  }
  if (!result) throw TargetLost("Cannot reach {}: {}.", shown_, httplib::to_string(result.error()));
  const int code = parse_integer<int>(result->get_header_value("X-ClickHouse-Exception-Code")).value_or(0);
  std::string body = std::move(result->body);
  const std::string_view exception = exception_among_rows(body);
  if (result->status != 200 || code != 0 || !exception.empty())
    fail(result->status, code, exception.empty() && result->status != 200 ? body : exception);
  return body;
}

void ClickhouseConnection::fail(int status, int code, std::string_view answer) const {
  constexpr int kAccessDenied = 497;
  constexpr int kReadOnlyAccount = 164;
  constexpr std::string_view kCodeLabel = "Code: ";
  answer = trim(answer);
  std::string reason(trim(answer.substr(0, std::min<std::size_t>(answer.find('\n'), 500))));
  if (const std::size_t label = reason.find(kCodeLabel); code == 0 && label != std::string::npos)
    code = std::atoi(reason.c_str() + label + kCodeLabel.size());
  if (reason.empty()) reason = fmt::format("the HTTP status {} with the exception code {}", status, code);
  if (status > 501 || status == 408 || status == 429 ||
      std::ranges::count(kTransientClickhouseErrors, code) > 0)
    throw TargetBusy("ClickHouse: {}.", reason);
  if (code == kAccessDenied) {
    throw Error(
        "{} refused a statement: {}. Grant the account SELECT, INSERT, CREATE, ALTER, DROP and TRUNCATE on "
        "the copy's databases.",
        shown_, reason);
  }
  if (code == kReadOnlyAccount)
    throw Error("{} refused a statement: {}. Use an account whose profile is not readonly.", shown_, reason);
  throw TargetRefused("{}", reason);
}

}  // namespace rowcast::sql
