#include "collator.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/key_literals.h"

namespace rowcast::sql {
namespace {

bool ignores_trailing_spaces(std::string_view collation) {
  return !collation.empty() && !mentions_any(collation, {"_0900_", "_nopad_"});
}

std::string_view without_trailing_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::string without_latin_accents(std::string_view text) {
  // This is the plain letter for each code point from U+00C0 on, or a dot.
  constexpr std::string_view kLetters =
      "aaaaaa.ceeeeiiii.nooooo..uuuuy..aaaaaa.ceeeeiiii.nooooo..uuuuy.yaaaaaaccccccccdd..eeeeeeeeeegggg"
      "gggghh..iiiiiiiii...jjkk.llllll....nnnnnn...oooooo..rrrrrrsssssssstttt..uuuuuuuuuuuuwwyyyzzzzzz.";
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const bool is_latin = lead >= 0xC3 && lead <= 0xC5 && at + 1 < text.size();
    const char letter = is_latin ? kLetters[(lead - 0xC3) * 64 + (text[at + 1] & 0x3F)] : '.';
    plain += letter == '.' ? text[at] : letter;
    if (letter != '.') ++at;
  }
  return plain;
}

// An unknown collation is taken for one that ignores case and accents, as the servers' defaults do.
std::string rough_weight(std::string_view collation, std::string_view text) {
  if (ignores_trailing_spaces(collation)) text = without_trailing_spaces(text);
  if (!collation.empty() && !collation.ends_with("_ci")) return std::string(text);
  const bool ignores_accents =
      collation.empty() || (collation.starts_with("utf8") &&
                            mentions_any(collation, {"_general_", "_unicode_", "4_0900_ai", "_uca1400_ai"}));
  return ignores_accents ? without_latin_accents(fold_case(text)) : fold_case(text);
}

std::string in_collation(const std::string& collation, std::string_view text) {
  return fmt::format("CONVERT(_utf8mb4 {} USING {}) COLLATE {}", hex_literal(text),
                     quote_identifier(collation.substr(0, collation.find('_'))), quote_identifier(collation));
}

}  // namespace

bool has_loose_collation(const Column& column) {
  return is_text(column.type) &&
         (!column.collation.ends_with("_bin") || ignores_trailing_spaces(column.collation));
}

bool Collator::asks_source(const Column& column) const {
  return !sources_.empty() && !column.collation.empty() && !column.collation.ends_with("_bin");
}

// A session that has been idle may be gone, so its failure only leads to a new one.
Connection::Row Collator::ask(const std::string& list) {
  std::string failure;
  for (auto source = sources_.begin(); source != sources_.end();) {
    try {
      if (!connection_) connection_ = std::make_unique<Connection>(*source++);
      return connection_->query("SELECT " + list).at(0);
    } catch (const ConnectionLost& loss) {
      connection_.reset();
      failure = loss.what();
    }
  }
  throw TargetLost("Cannot ask the source which keys a cascade matches. {}", failure);
}

Collator::Collation& Collator::collation_of(const Column& column) {
  if (const auto known = collations_.find(column.collation); known != collations_.end()) return known->second;
  const Connection::Row row =
      ask(fmt::format("IF({0} = '', HEX(WEIGHT_STRING({0})), '')", in_collation(column.collation, " ")));
  return collations_[column.collation] = {decode_hex(row.at(0).value_or(""))};
}

void Collator::prepare(const Column& column, std::span<const std::string> texts) {
  constexpr std::size_t kMostKnown = 50'000;
  constexpr std::size_t kMostInQuery = 500;
  constexpr std::size_t kQueryBytes = std::size_t{256} << 10;
  if (!asks_source(column) || texts.empty()) return;
  Collation& collation = collation_of(column);
  if (collation.weights.size() > kMostKnown) collation.weights.clear();
  for (auto text = texts.begin(); text != texts.end();) {
    std::vector<const std::string*> asked;
    std::string list;
    for (; text != texts.end() && asked.size() < kMostInQuery && list.size() < kQueryBytes; ++text) {
      if (collation.weights.contains(*text) || (!asked.empty() && *asked.back() == *text)) continue;
      list += fmt::format(
          "{}HEX(WEIGHT_STRING({})) w", asked.empty() ? "" : ",",
          in_collation(column.collation, collation.padding.empty() ? *text : without_trailing_spaces(*text)));
      asked.push_back(&*text);
    }
    const Connection::Row row = asked.empty() ? Connection::Row() : ask(list);
    for (std::size_t i = 0; i < asked.size(); ++i) {
      std::string& weight = collation.weights[*asked[i]] = decode_hex(row.at(i).value_or(""));
      // Other characters can weigh as a space does.
      while (!collation.padding.empty() && weight.ends_with(collation.padding))
        weight.resize(weight.size() - collation.padding.size());
    }
  }
}

void Collator::prepare(const CopiedKey& key, std::span<const KeyTexts> values) {
  for (std::size_t i = 0; i < key.columns().size(); ++i) {
    const KeyColumn& column = key.columns()[i];
    if (column.is_hashed || !has_loose_collation(*column.source)) continue;
    std::vector<std::string> texts;
    for (const KeyTexts& value : values) texts.push_back(value[i]);
    prepare(*column.source, texts);
  }
}

std::string Collator::weight(const Column& column, const std::string& text) {
  if (!asks_source(column)) return rough_weight(column.collation, text);
  const auto& weights = collation_of(column).weights;
  if (!weights.contains(text)) prepare(column, {&text, 1});
  return weights.at(text);
}

std::string Collator::weight(const CopiedKey& key, const KeyTexts& value) {
  std::string joined;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const KeyColumn& column = key.columns()[i];
    const std::string part = !column.is_hashed && has_loose_collation(*column.source)
                                 ? weight(*column.source, value[i])
                                 : canonical_text(column.kind, value[i]);
    joined.append(std::to_string(part.size())).append(1, ':').append(part);
  }
  return joined;
}

}  // namespace rowcast::sql
