#include "rowcast/base/address.h"

#include <fmt/format.h>
#include <uriparser/Uri.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// uriparser takes only what RFC 3986 allows, so every sign that is no delimiter is escaped for it. A login
// ends at its last `@`, and only a colon before the digits that end the hosts starts a port.
std::string escaped_for_parser(std::string_view url) {
  const std::size_t start = url.find("://");
  const std::string_view head = url.substr(0, url.find_first_of("/?", start + 3));
  const std::size_t login_end = head.rfind('@');
  const std::size_t before_digits = head.find_last_not_of("0123456789");
  std::string escaped;
  for (std::size_t i = 0; i < url.size(); ++i) {
    const auto c = static_cast<unsigned char>(url[i]);
    const bool is_delimiter =
        i <= start || c == '/' || c == '?' || i == login_end || (i == before_digits && c == ':');
    if (is_delimiter || std::isalnum(c) != 0) {
      escaped += url[i];
    } else {
      escaped += fmt::format("%{:02X}", c);
    }
  }
  return escaped;
}

struct ParsedUrl {
  UrlParts parts;
  std::string host;
  std::optional<std::string> port;
};

std::optional<ParsedUrl> parse_with_library(std::string_view text) {
  if (text.find("://") == std::string_view::npos) return std::nullopt;
  const std::string escaped = escaped_for_parser(text);
  UriUriA uri;
  if (uriParseSingleUriExA(&uri, escaped.data(), escaped.data() + escaped.size(), nullptr) != URI_SUCCESS)
    return std::nullopt;
  const std::unique_ptr<UriUriA, void (*)(UriUriA*)> members(&uri, uriFreeUriMembersA);
  if (uri.scheme.first == nullptr || uri.hostText.first == nullptr) return std::nullopt;
  const auto as_written = [](const UriTextRangeA& range) {
    return percent_decoded(std::string_view(range.first, range.afterLast));
  };
  ParsedUrl url;
  url.parts.scheme = as_written(uri.scheme);
  url.parts.login = as_written(uri.userInfo);
  url.host = as_written(uri.hostText);
  if (uri.portText.first != nullptr) url.port = as_written(uri.portText);
  url.parts.hosts = url.port ? url.host + ':' + *url.port : url.host;
  for (const UriPathSegmentA* segment = uri.pathHead; segment != nullptr; segment = segment->next) {
    if (segment != uri.pathHead) url.parts.path += '/';
    url.parts.path += as_written(segment->text);
  }
  if (uri.query.first != nullptr) url.parts.query = as_written(uri.query);
  return url;
}

}  // namespace

std::optional<Address> parse_address(std::string_view text) {
  if (text.find_first_of("/?@") != std::string_view::npos) return std::nullopt;
  const bool is_bare_ipv6 = std::ranges::count(text, ':') > 1 && !text.starts_with('[');
  const auto url =
      parse_with_library(fmt::format(fmt::runtime(is_bare_ipv6 ? "tcp://[{}]" : "tcp://{}"), text));
  if (!url) return std::nullopt;
  const bool has_brackets = url->host.starts_with('[') && url->host.ends_with(']');
  Address address{has_brackets ? url->host.substr(1, url->host.size() - 2) : url->host};
  if (url->port) address.port = parse_integer<std::uint16_t>(*url->port).value_or(0);
  if (address.host.empty() || address.port == 0 ||
      address.host.find_first_of(has_brackets ? "[]" : "[]:") != std::string::npos)
    return std::nullopt;
  return address;
}

std::optional<UrlParts> parse_url(std::string_view text) {
  std::optional<ParsedUrl> url = parse_with_library(text);
  return url ? std::optional(std::move(url->parts)) : std::nullopt;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded(text);
  decoded.resize(uriUnescapeInPlaceExA(decoded.data(), URI_FALSE, URI_BR_DONT_TOUCH) - decoded.data());
  return decoded;
}

}  // namespace rowcast
