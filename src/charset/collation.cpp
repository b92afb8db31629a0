#include "rowcast/charset/collation.h"

#include <algorithm>
#include <span>

namespace rowcast {
namespace {

struct NamedCollation {
  std::uint32_t id;
  std::string_view name;
};

#include "generated/collations.inc"

std::string_view name_among(std::span<const NamedCollation> collations, std::uint32_t id) {
  const auto found = std::ranges::lower_bound(collations, id, {}, &NamedCollation::id);
  return found != collations.end() && found->id == id ? found->name : std::string_view();
}

}  // namespace

std::string_view collation_name(std::uint32_t id, const ServerVersion& server) {
  const std::string_view own = server.mariadb ? name_among(kMariaDbCollationNames, id) : std::string_view();
  return own.empty() ? name_among(kMySqlCollationNames, id) : own;
}

}  // namespace rowcast
