#include "dump_comments.h"

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// One word, or anything in backticks.
std::optional<std::string> lone_name(std::string_view text) {
  const bool is_quoted = text.size() > 2 && text.starts_with('`') && text.find('`', 1) == text.size() - 1;
  if (is_quoted) return std::string(text.substr(1, text.size() - 2));
  if (text.empty() || text.find_first_of(" \t`") != std::string_view::npos) return std::nullopt;
  return std::string(text);
}

std::optional<std::string> database_in_line(std::string_view line) {
  const bool is_dashed = line.starts_with("--");
  line = trim(line.substr(std::min(line.find_first_not_of("-#"), line.size())));
  // mysqldump and mariadb-dump.
  constexpr std::string_view kAfterHost = "    Database: ";
  if (const std::size_t found = line.find(kAfterHost);
      line.starts_with("Host:") && found != std::string_view::npos)
    return std::string(line.substr(found + kAfterHost.size()));
  // DBeaver: "-- shop.orders definition".
  constexpr std::string_view kAfterTable = " definition";
  if (is_dashed && line.ends_with(kAfterTable) && line.find('.') < line.size() - kAfterTable.size())
    return lone_name(line.substr(0, line.find('.')));
  // phpMyAdmin and Sequel Ace, and Navicat in two forms.
  const std::size_t colon = line.find(':');
  const std::string_view label = trim(line.substr(0, colon));
  if (colon == std::string_view::npos ||
      (label != "Database" && label != "Source Schema" && label != "Source Database"))
    return std::nullopt;
  return lone_name(trim(line.substr(colon + 1)));
}

}  // namespace

std::optional<ServerVersion> server_in_header(std::string_view script) {
  constexpr std::size_t kHeaderBytes = 2048;
  constexpr std::string_view kLabel = "-- Server version";
  const std::size_t start = script.substr(0, kHeaderBytes).find(kLabel);
  if (start == std::string_view::npos) return std::nullopt;
  std::string_view version = script.substr(start + kLabel.size());
  version = version.substr(0, version.find('\n'));
  const ServerVersion server = ServerVersion::parse(trim(version.substr(version.starts_with(':') ? 1 : 0)));
  return server.number != 0 ? std::optional(server) : std::nullopt;
}

std::optional<std::string> database_in_comments(std::string_view comments) {
  std::optional<std::string> last;
  for (const std::string_view line : split_list(comments, '\n')) {
    if (auto name = database_in_line(line)) last = std::move(name);
  }
  return last;
}

}  // namespace rowcast
