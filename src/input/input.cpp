#include "rowcast/input/input.h"

#include <filesystem>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/input/sources.h"

namespace rowcast {

void Input::send_dead_letter(const std::string& /*topic*/, const InputMessage& /*message*/,
                             std::string_view /*reason*/) {
  throw Error("dead_letter_topic needs a broker as the input. Use dead_letter_file.");
}

bool is_broker_url(std::string_view url) { return url.find("://") != std::string_view::npos; }

std::string file_stream_name(const std::string& url) {
  return url == "-" ? "stdin" : std::filesystem::absolute(url).lexically_normal().string();
}

void refuse_login_in_url(std::string_view option, std::string_view url) {
  const std::string words = to_ascii_lower(url);
  const auto has = [&](std::string_view part) { return words.find(part) != std::string::npos; };
  if ((has(":") && has("@")) || has("password=") || has("token=")) {
    throw Error("{} takes no login. Use kafka.sasl.username and kafka.sasl.password, or pulsar_token.",
                option);
  }
}

std::unique_ptr<Input> open_input(const InputConfig& config) {
  const std::string& url = config.url;
  if (std::error_code ignored; !std::filesystem::exists(url, ignored)) refuse_login_in_url("input", url);
  if (!is_broker_url(url)) return open_file_input(config);
  const std::size_t host = url.find("://") + 3;
  const std::size_t slash = url.find('/', host);
  const bool names_topic = slash != std::string::npos && slash > host && slash + 1 < url.size();
  if (names_topic && url.starts_with("kafka://"))
    return open_kafka_input({url.substr(host, slash - host), url.substr(slash + 1)}, config);
  if (names_topic && (url.starts_with("pulsar://") || url.starts_with("pulsar+ssl://"))) {
    return open_pulsar_input({url.substr(0, slash), url.substr(slash + 1)}, config);
  }
  throw Error("input must be kafka://HOST:PORT/TOPIC, pulsar://HOST:PORT/TOPIC, a file, or - for stdin.");
}

}  // namespace rowcast
