#include "folding.h"

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// clang-format off
constexpr std::pair<std::string_view, std::string_view> kCollationLanguages[] = {
    {"_german2_", "de-u-co-phonebk"}, {"_de_pb_", "de-u-co-phonebk"},
    {"_spanish2_", "es-u-co-trad"}, {"_es_trad_", "es-u-co-trad"},
    {"_croatian_", "hr"}, {"_czech_", "cs"}, {"_danish_", "da"}, {"_esperanto_", "eo"}, {"_estonian_", "et"},
    {"_hungarian_", "hu"}, {"_icelandic_", "is"}, {"_latvian_", "lv"}, {"_lithuanian_", "lt"}, {"_persian_", "fa"},
    {"_polish_", "pl"}, {"_romanian_", "ro"}, {"_sinhala_", "si"}, {"_slovak_", "sk"}, {"_slovenian_", "sl"},
    {"_spanish_", "es"}, {"_swedish_", "sv"}, {"_turkish_", "tr"}, {"_vietnamese_", "vi"}};
// clang-format on

std::string language_of_collation(std::string_view name) {
  for (const auto& [word, language] : kCollationLanguages) {
    if (mentions_any(name, {word})) return std::string(language);
  }
  // MySQL 8 has the tag in the name, as in utf8mb4_sv_0900_ai_ci.
  const std::vector<std::string_view> words = split_list(name, '_');
  if (mentions_any(name, {"_0900_"}) && words[1].size() == 2) return std::string(words[1]);
  return mentions_any(name, {"_0900_", "_unicode_", "_uca1400_", "_roman_"}) ? "und" : "";
}

}  // namespace

Folding::Folding(const Column& column) {
  const std::string_view name = column.collation;
  if (!is_text(column.type) || name.empty()) return;
  ignores_case = name.ends_with("_ci");
  if (!name.ends_with("_bin")) language = language_of_collation(name);
  // The general collations of most charsets before Unicode tell accents apart.
  const bool knows_accents =
      !language.empty() || name.starts_with("utf") || name.starts_with("ucs2") || name == "latin1_german1_ci";
  ignores_accents =
      mentions_any(name, {"_ai_"}) || (ignores_case && knows_accents && !mentions_any(name, {"_as_"}));
  // A CHAR never shows trailing spaces.
  ignores_padding =
      !mentions_any(name, {"_0900_", "_nopad_"}) && (ignores_case || column.type != ColumnType::kChar);
}

}  // namespace rowcast::sql
