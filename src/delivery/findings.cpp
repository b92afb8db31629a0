#include "rowcast/delivery/findings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace rowcast {

bool check_writable(const std::string& path, const std::string& subject, Findings& findings) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::absolute(path);
  const std::string tested = std::filesystem::exists(whole, ignored) ? whole : whole.parent_path() / "";
  if (access(tested.c_str(), W_OK) == 0) return true;
  const int cause = errno;
  findings.add(Grade::kError, subject,
               fmt::format("Cannot write to {}: {}.", tested, std::generic_category().message(cause)),
               cause == ENOENT ? "mkdir -p " + tested
                               : fmt::format("Choose another place, or chown {} {}", getuid(), tested));
  return false;
}

}  // namespace rowcast
