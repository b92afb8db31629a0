#include "collation_rules.h"

#include <algorithm>

#include "rowcast/schema/details.h"

namespace rowcast {
namespace {

// Each other charset has a general_ci for its default, unless the server's version says otherwise.
constexpr std::string_view kNationalDefaults[] = {
    "big5_chinese_ci",    "cp932_japanese_ci", "dec8_swedish_ci", "eucjpms_japanese_ci", "euckr_korean_ci",
    "gb18030_chinese_ci", "gb2312_chinese_ci", "gbk_chinese_ci",  "hp8_english_ci",      "latin1_swedish_ci",
    "latin5_turkish_ci",  "sjis_japanese_ci",  "swe7_swedish_ci", "tis620_thai_ci",      "ujis_japanese_ci"};
constexpr std::string_view kUca1400Prefixes[] = {"utf8mb3_", "utf8mb4_", "ucs2_", "utf16_", "utf32_"};

// `prefix` is what the names of the charset's collations start with.
std::string default_collation(const std::string& prefix, const StatementContext& context) {
  constexpr std::uint32_t kFirstWithUca900 = 80000;
  constexpr std::uint32_t kFirstWithUca1400 = 110500;
  const ServerVersion& server = context.server;
  if (context.default_collations) {
    for (const std::string& name : *context.default_collations) {
      if (name.starts_with(prefix)) return name;
    }
  } else if (server.mariadb && server.number >= kFirstWithUca1400 &&
             std::ranges::count(kUca1400Prefixes, prefix) != 0) {
    return prefix + "uca1400_ai_ci";
  }
  if (!server.mariadb && server.number >= kFirstWithUca900 && prefix == "utf8mb4_")
    return prefix + "0900_ai_ci";
  for (const std::string_view name : kNationalDefaults) {
    if (name.starts_with(prefix)) return std::string(name);
  }
  return prefix + "general_ci";
}

}  // namespace

std::string collation_for(const Charset* charset, const CollationChoice& choice,
                          const StatementContext& context) {
  if (charset == nullptr) return "";
  if (charset->is_binary()) return "binary";
  const std::string prefix = standard_collation(std::string(charset->name()) + '_');
  if (choice.name.starts_with(prefix)) return choice.name;
  return choice.ending.empty() ? default_collation(prefix, context) : prefix + choice.ending;
}

TextRules chosen_rules(const CharsetChoice& choice, const TextRules& present, const TextRules& outer,
                       const StatementContext& context) {
  const TextRules& base = choice.inherits ? outer : present;
  // From this version, CHARACTER SET DEFAULT inherits only the charset.
  constexpr std::uint32_t kFirstToResetCollation = 100900;
  const bool resets =
      choice.inherits && context.server.mariadb && context.server.number >= kFirstToResetCollation;
  if (choice.named == nullptr && !choice.collation.given() && !resets) return base;
  const Charset* const charset = choice.named != nullptr ? choice.named : base.charset;
  return {charset, collation_for(charset, choice.collation, context)};
}

bool is_collated(const Column& column) {
  return column.charset != nullptr ? !column.charset->is_binary() : is_string(column.type);
}

}  // namespace rowcast
