#pragma once
#include "rowcast/mysql/connection.h"

namespace rowcast {

// The session's account and its privileges, with those of its active roles.
class Account {
 public:
  explicit Account(Connection& session);

  // Returns the name in the form that GRANT takes.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has_everywhere(std::string_view privilege) const;
  [[nodiscard]] bool has_somewhere(std::string_view privilege) const;
  [[nodiscard]] bool has_on(std::string_view privilege, const std::string& database) const;

 private:
  struct Grant {
    std::string privileges;
    std::string object;

    [[nodiscard]] bool gives(std::string_view privilege) const;
  };

  std::string name_;
  std::vector<Grant> grants_;
  std::vector<Grant> revoked_;  // MySQL can take a global privilege away for one database.
};

}  // namespace rowcast
