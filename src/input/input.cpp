#include "rowcast/input/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "file_input.h"
#include "rowcast/base/address.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {

void Input::send_dead_letter(const std::string& /*topic*/, const InputMessage& /*message*/,
                             std::string_view /*reason*/) {
  throw Error("dead_letter_topic needs a broker as the input. Use dead_letter_file.");
}

bool is_broker_url(std::string_view url) { return url.find("://") != std::string_view::npos; }

std::string file_stream_name(const std::string& url) {
  return url == "-" ? "stdin" : std::filesystem::absolute(url).lexically_normal().string();
}

void refuse_login_in_url(std::string_view option, std::string_view url, std::string_view login_options) {
  const std::string words = to_ascii_lower(url);
  const auto has = [&](std::string_view part) { return words.find(part) != std::string::npos; };
  if ((has(":") && has("@")) || has("password=") || has("token="))
    throw Error("{} takes no login. Use {}.", option, login_options);
}

std::string input_forms(std::span<const BrokerReader> brokers) {
  std::string forms;
  for (const BrokerReader& broker : brokers)
    forms += fmt::format("{}://HOST:PORT/TOPIC, ", broker.schemes.front());
  return forms + "a file, or - for stdin";
}

std::unique_ptr<Input> open_input(const InputConfig& config) {
  const std::string& url = config.url;
  if (std::error_code ignored; !std::filesystem::exists(url, ignored)) {
    std::vector<std::string_view> logins;
    for (const BrokerReader& broker : config.brokers) logins.push_back(broker.login_options);
    refuse_login_in_url("input", url, fmt::format("{}", fmt::join(logins, ", or ")));
  }
  if (!is_broker_url(url)) return open_file_input(config);
  const UrlParts parts = parse_url(url).value_or(UrlParts{});
  // A topic may be a regular expression, in which `?` starts no query.
  const std::string topic = parts.query ? parts.path + '?' + *parts.query : parts.path;
  const bool is_complete = parts.login.empty() && !parts.hosts.empty() && !parts.path.empty();
  for (const BrokerReader& broker : config.brokers) {
    if (is_complete && std::ranges::count(broker.schemes, parts.scheme) > 0)
      return broker.open({parts.scheme, parts.hosts, topic}, config);
  }
  throw Error("input must be {}.", input_forms(config.brokers));
}

}  // namespace rowcast
