#include "rowcast/mysql/account.h"

#include <fnmatch.h>

#include "rowcast/base/text.h"
#include "rowcast/schema/table.h"

namespace rowcast {
namespace {

// A grant names its databases by a pattern of LIKE.
bool covers(std::string_view object, const std::string& database) {
  if (object == "*.*") return true;
  if (!object.ends_with(".*") || object.size() < 4) return false;
  std::string glob;
  for (const char c : object.substr(1, object.size() - 4)) {
    const bool is_escaped = glob.ends_with('\\');
    glob += is_escaped ? c : c == '%' ? '*' : c == '_' ? '?' : c;
  }
  return fnmatch(glob.c_str(), database.c_str(), 0) == 0;
}

}  // namespace

Account::Account(Connection& session) {
  const std::string user = session.query("SELECT CURRENT_USER()").at(0).at(0).value_or("");
  const std::size_t at = user.rfind('@');
  name_ = quote_identifier(user.substr(0, at)) + '@' + quote_identifier(user.substr(at + 1));
  for (const Connection::Row& row : session.query("SHOW GRANTS")) {
    const std::string line = row.at(0).value_or("");
    const std::size_t on = line.find(" ON ");
    const bool is_grant = line.starts_with("GRANT ");
    const std::size_t verb_end = line.find(' ') + 1;
    const std::size_t to = line.find(is_grant ? " TO " : " FROM ", on);
    if (to == std::string::npos) continue;
    (is_grant ? grants_ : revoked_)
        .push_back({line.substr(verb_end, on - verb_end), line.substr(on + 4, to - on - 4)});
  }
}

bool Account::Grant::gives(std::string_view privilege) const {
  return privileges == "ALL PRIVILEGES" || std::ranges::count(split_list(privileges, ','), privilege) > 0;
}

bool Account::has_everywhere(std::string_view privilege) const {
  return std::ranges::any_of(
      grants_, [&](const Grant& grant) { return grant.object == "*.*" && grant.gives(privilege); });
}

bool Account::has_somewhere(std::string_view privilege) const {
  return std::ranges::any_of(grants_, [&](const Grant& grant) { return grant.gives(privilege); });
}

bool Account::has_on(std::string_view privilege, const std::string& database) const {
  const auto applies = [&](const Grant& grant) {
    return covers(grant.object, database) && grant.gives(privilege);
  };
  return std::ranges::any_of(grants_, applies) && std::ranges::none_of(revoked_, applies);
}

}  // namespace rowcast
