#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Parses server addresses and URLs. A failure has no message, because the text may hold a password.
namespace rowcast {

struct Address {
  std::string host;  // An IPv6 address comes without its brackets.
  std::optional<std::uint16_t> port;
};

// Takes HOST, HOST:PORT, an IPv6 address, or one in brackets with or without a port. A port is from 1 to
// 65535.
std::optional<Address> parse_address(std::string_view text);

// The parts of SCHEME://LOGIN@HOSTS/PATH?QUERY, each exactly as it was written.
struct UrlParts {
  std::string scheme;
  std::string login;
  std::string hosts;  // It may be a list. For a single server, pass it to parse_address().
  std::string path;   // The first slash is not a part of it.
  std::optional<std::string> query;
};

// Takes a URL as people type it: only `/` and `?` have to be escaped in a login, and `#` has no meaning.
std::optional<UrlParts> parse_url(std::string_view text);

// Leaves a `+`, and a `%` that starts no escape, as they are.
std::string percent_decoded(std::string_view text);

}  // namespace rowcast
