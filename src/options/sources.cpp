#include "sources.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/charset/charset.h"
#include "rowcast/io/file.h"

namespace rowcast {
namespace {

// Kubernetes gives each pod such variables for every Service, whose name may well start like ours:
// NAME_SERVICE_HOST, NAME_SERVICE_PORT, NAME_PORT=tcp://ADDRESS and NAME_PORT_8080_TCP, some with a suffix.
bool describes_service(std::string_view name, std::string_view value) {
  if (name.ends_with("_SERVICE_HOST") || name.find("_SERVICE_PORT") != std::string_view::npos) return true;
  const std::size_t port = name.rfind("_PORT_");
  const auto words = split_list(port == std::string_view::npos ? "" : name.substr(port), '_');
  constexpr std::string_view kProtocols[] = {"tcp", "udp", "sctp"};
  return std::ranges::any_of(kProtocols, [&](std::string_view protocol) {
    return (name.ends_with("_PORT") && value.starts_with(fmt::format("{}://", protocol))) ||
           (words.size() > 2 && parse_integer<std::uint16_t>(words[1]) &&
            equals_ignoring_case(words[2], protocol));
  });
}

// A mistyped line can leave a password in what reads as a name.
void shorten_unknown_name(FoundOption& option) {
  const std::size_t end = option.name.find_first_of("=:@ \t");
  if (option.spec == nullptr && end != std::string::npos) option.name.replace(end, std::string::npos, "...");
}

bool is_valid_utf8(std::string_view text) { return Charset::utf8mb4().to_utf8(text) == text; }

// A rule with a name in another character set would match nothing, and so hide nothing.
void require_utf8_value(const Setting& setting) {
  const std::string& name = setting.option.name;
  // A password goes to its server byte for byte.
  if (name.find("password") != std::string::npos || is_valid_utf8(setting.value)) return;
  throw Error("{} ({}) is not UTF-8; it may be ISO 8859-1. Save or give it as UTF-8.", name, setting.origin);
}

}  // namespace

Settings vetted(Settings settings) {
  for (Setting& setting : settings) {
    shorten_unknown_name(setting.option);
    if (setting.option.spec != nullptr) require_utf8_value(setting);
  }
  return settings;
}

Settings read_config_file(const OptionTable& table, const std::string& path) {
  std::string text = read_whole_file(path, kMaxConfigFileBytes);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');  // yaml-cpp needs LF.
  const std::string name = to_ascii_lower(path);
  const bool is_yaml = name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json");
  return vetted(is_yaml ? parse_yaml(table, text, path) : parse_properties(table, text, path));
}

Settings read_variables(const OptionTable& table, std::string_view prefix, OptionLookup find) {
  Settings settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view name = variable.substr(0, variable.find('='));
    if (name == variable || !equals_ignoring_case(name.substr(0, prefix.size()), prefix)) continue;
    const std::string_view value = variable.substr(name.size() + 1);
    // ROWCAST_CACHE is for the project's scripts.
    if (name == "ROWCAST_CACHE" || describes_service(name, value)) continue;
    settings.push_back({(table.*find)(name.substr(prefix.size())), std::string(value),
                        fmt::format("the variable {}", name)});
  }
  return vetted(std::move(settings));
}

Settings read_credentials(const OptionTable& table) {
  constexpr std::string_view kSystemdPrefix = "rowcast_";
  const char* const folder = std::getenv("CREDENTIALS_DIRECTORY");
  Settings settings;
  if (folder == nullptr) return settings;
  std::error_code failure;
  for (const auto& file : std::filesystem::directory_iterator(folder, failure)) {
    const std::string name = file.path().filename();
    const FoundOption option =
        table.find(name.substr(name.starts_with(kSystemdPrefix) ? kSystemdPrefix.size() : 0));
    if (option.spec == nullptr || !file.is_regular_file()) continue;
    std::string value(without_byte_order_mark(read_whole_file(file.path(), kMaxConfigFileBytes)));
    value.erase(value.find_last_not_of("\r\n") + 1);
    settings.push_back({option, std::move(value), "the credential " + name});
  }
  if (failure) throw Error("Cannot read CREDENTIALS_DIRECTORY, {}: {}.", folder, failure.message());
  return vetted(std::move(settings));
}

Settings read_json_variable(const OptionTable& table, const std::string& variable) {
  const char* text = std::getenv(variable.c_str());
  if (text == nullptr) {
    // The value is not shown if it may be the options themselves, by mistake.
    const bool is_name =
        std::ranges::all_of(variable, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    throw Error(
        "env_config must name a variable that is set{}. Set that variable to a JSON object of options.",
        is_name ? ", and " + variable + " is not" : "");
  }
  if (!is_valid_utf8(text))
    throw Error("The env_config variable {} is not UTF-8; it may be ISO 8859-1. Give it as UTF-8.", variable);
  const auto object = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) {
    throw Error(R"(The env_config variable {} must hold one JSON object, such as {{"host":"db"}}.)",
                variable);
  }
  Settings settings;
  for (const auto& [key, value] : object.items()) {
    if (value.is_structured()) {
      throw Error("{} in the env_config variable {} must be a string, a number or a boolean.", key, variable);
    }
    if (value.is_null()) continue;
    settings.push_back({table.find(key), value.is_string() ? value.get<std::string>() : value.dump(),
                        "the variable " + variable});
  }
  return vetted(std::move(settings));
}

}  // namespace rowcast
