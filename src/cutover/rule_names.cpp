#include "rule_names.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include "rowcast/base/text.h"

namespace rowcast {

std::string RuleNames::take(const TableName& target_name, std::string_view name, std::string_view suffix) {
  // The shortest limit of a target is 63 bytes, and a dialect may add a few words.
  constexpr std::size_t kMostBytes = 48;
  constexpr std::size_t kStemBytes = 32;
  const std::string& table = target_name.table;
  const std::string stem = name.starts_with(table + '_') ? std::string(name)
                           : name.empty()                ? table
                                                         : fmt::format("{}_{}", table, name);
  std::size_t cut = std::min(stem.size(), kStemBytes);
  while (cut < stem.size() && (stem[cut] & 0xC0) == 0x80) --cut;
  std::string made = stem + std::string(suffix);
  for (std::uint32_t hash = 0;
       made.size() > kMostBytes || !taken_.insert({target_name.database, to_ascii_lower(made)}).second;) {
    hash = libdeflate_crc32(libdeflate_crc32(hash, table.data(), table.size()), stem.data(), stem.size());
    made = fmt::format("{}_{:08x}{}", stem.substr(0, cut), hash, suffix);
  }
  return made;
}

}  // namespace rowcast
