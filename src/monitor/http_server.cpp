#include "http_server.h"

#include <openssl/crypto.h>

#include "local_request.h"
#include "reports.h"
#include "rowcast/base/compact_json.h"
#include "rowcast/base/log.h"

namespace rowcast::monitor {
namespace {

using httplib::Request;
using httplib::Response;

constexpr std::size_t kLargestBody = 64 << 10;
constexpr const char* kStatusPage =
#include "status.html.inc"
    ;

void answer(Response& response, int status, const Report& report) {
  response.status = status;
  response.set_content(compact_json(report), "application/json");
}

void refuse(Response& response, int status, const std::string& message) {
  answer(response, status, {{"error", {{"code", status}, {"message", message}}}});
}

// The library would read a body of unstated size, or inflate one, without limit.
httplib::Server::HandlerResponse limit_body(const Request& request, Response& response) {
  const bool has_body = request.method != "GET" && request.method != "HEAD";
  if (has_body && (!request.has_header("Content-Length") || request.has_header("Transfer-Encoding") ||
                   request.has_header("Content-Encoding"))) {
    refuse(response, 411, "Send the body as it is, with a Content-Length.");
  } else if (request.get_header_value<std::uint64_t>("Content-Length") > kLargestBody) {
    refuse(response, 413, fmt::format("A request may have {} bytes.", kLargestBody));
  } else {
    return httplib::Server::HandlerResponse::Unhandled;
  }
  return httplib::Server::HandlerResponse::Handled;
}

bool bears_token(const Request& request, const std::string& token) {
  const std::string given = request.get_header_value("Authorization");
  const std::string wanted = "Bearer " + token;
  return token.empty() ||
         (given.size() == wanted.size() && CRYPTO_memcmp(given.data(), wanted.data(), given.size()) == 0);
}

std::string filter_in(const std::string& body) {
  const auto object = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  const auto filter = object.find("filter");
  if (filter == object.end() || object.size() > 1 || !(filter->is_string() || filter->is_null()))
    throw Error(R"(Send a JSON object with only a filter, such as {{"filter":"exclude: shop.log"}}.)");
  return filter->is_null() ? "" : filter->get<std::string>();
}

}  // namespace

HttpServer::HttpServer(const MonitorConfig& config, const Collector& collector)
    : config_(config), http_(*config.http), collector_(collector) {
  server_.new_task_queue = [] { return new httplib::ThreadPool(8); };
  server_.set_keep_alive_max_count(1).set_keep_alive_timeout(2).set_read_timeout(2).set_write_timeout(2);
  server_.set_pre_routing_handler(limit_body).set_default_headers({{"Cache-Control", "no-store"}});
  // The library's default would let two instances share the port.
  server_.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  add_page();
  if (http_.serves_metrics) add_metrics();
  if (http_.diagnostic_timeout) add_diagnostic();
  if (http_.set_filter) add_config();
  if (!server_.bind_to_port(http_.address, http_.port)) {
    throw Error(
        "Cannot listen on {} port {}. Choose a free http_port, and an http_bind_address of this machine.",
        http_.address, http_.port);
  }
  listening_ = std::async(std::launch::async, [this] { server_.listen_after_bind(); });
  log::info("The status page is on {} port {}, at {}/.", http_.address, http_.port, http_.prefix);
}

// A stop is lost if it comes before the listening has begun.
HttpServer::~HttpServer() {
  stopping_ = true;
  while (!server_.is_running() &&
         listening_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
  server_.stop();
  listening_.wait();
}

void HttpServer::add_page() {
  if (!http_.prefix.empty())
    server_.Get(http_.prefix,
                [this](const Request&, Response& response) { response.set_redirect(http_.prefix + '/'); });
  server_.Get(http_.prefix + '/', [](const Request&, Response& response) {
    response.set_content(kStatusPage, "text/html; charset=utf-8");
  });
  server_.Get(http_.prefix + "/status", [this](const Request&, Response& response) {
    answer(response, 200, status_report(config_, collector_));
  });
}

void HttpServer::add_metrics() {
  server_.Get(http_.prefix + "/ping",
              [](const Request&, Response& response) { response.set_content("pong\n", "text/plain"); });
  server_.Get(http_.prefix + "/healthcheck", [this](const Request&, Response& response) {
    const Health health = collector_.health();
    answer(response, health.is_good() ? 200 : 500, health_report(health));
  });
  server_.Get(http_.prefix + "/metrics", [this](const Request&, Response& response) {
    response.set_content(as_dropwizard_json(collector_.metrics()), "application/json");
  });
  server_.Get(http_.prefix + "/prometheus", [this](const Request&, Response& response) {
    response.set_content(as_prometheus_text(collector_.metrics()),
                         "text/plain; version=0.0.4; charset=utf-8");
  });
}

void HttpServer::add_diagnostic() {
  server_.Get(http_.prefix + "/diagnostic", [this](const Request&, Response& response) {
    const Report report = diagnostic_report(config_, collector_, stopping_);
    answer(response, report["success"] ? 200 : 503, report);
  });
}

void HttpServer::add_config() {
  const auto serve = [this](const Request& request, Response& response) {
    if (!bears_token(request, http_.config_token)) {
      response.set_header("WWW-Authenticate", "Bearer");
      return refuse(response, 401, "Send http_config_token in the header Authorization: Bearer TOKEN.");
    }
    const bool is_trusted = !http_.config_token.empty() || is_local_request(request);
    const bool reads = request.method == "GET" || request.method == "HEAD";
    try {
      const bool holds = reads || (is_trusted && http_.set_filter(filter_in(request.body)));
      const std::string filter = http_.filter();
      const bool has_values = filter.find('=') != std::string::npos;  // Of columns.
      if (!is_trusted && (!reads || has_values)) {
        return refuse(
            response, 403,
            "Only a program on this machine, asking for localhost, may change the filter or read one "
            "that holds values. Set http_config_token to allow others.");
      }
      answer(response, holds ? 200 : 202, {{"filter", filter.empty() ? Report() : Report(filter)}});
    } catch (const Error& mistake) {
      refuse(response, 400, mistake.what());
    }
  };
  const std::string path = http_.prefix + "/config";
  server_.Get(path, serve).Put(path, serve).Post(path, serve).Patch(path, serve);
}

}  // namespace rowcast::monitor
