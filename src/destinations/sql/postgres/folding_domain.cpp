#include "folding_domain.h"

#include <fmt/format.h>

namespace rowcast::sql {
namespace {

constexpr std::string_view kDomainSchema = "public.";
constexpr std::string_view kDomainPrefix = "public.rowcast_";

}  // namespace

FoldingDomain::FoldingDomain(const Column& source) : folding_(source), name_(kDomainPrefix) {
  std::ranges::copy_if(source.collation, std::back_inserter(name_),
                       [](char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); });
}

bool FoldingDomain::exists(Dialect& connection) const {
  return !connection
              .query(fmt::format(
                  "SELECT 1 FROM pg_type JOIN pg_namespace n ON n.oid = typnamespace WHERE nspname "
                  "= 'public' AND typname = '{}'",
                  name_.substr(kDomainSchema.size())))
              .empty();
}

bool FoldingDomain::can_be_made(Dialect& connection) {
  return !connection
              .query(
                  "SELECT 1 FROM pg_namespace, pg_collation WHERE nspname = 'public' AND collname = "
                  "'und-x-icu' "
                  "AND has_schema_privilege(pg_namespace.oid, 'CREATE') AND getdatabaseencoding() = 'UTF8' "
                  "AND "
                  "current_setting('server_version_num')::int >= 130000")
              .empty();
}

std::string FoldingDomain::folded(const std::string& operand) const {
  std::string text = operand + "::text";
  if (folding_.ignores_padding) text = fmt::format("rtrim({})", text);
  if (has_own_collation()) return fmt::format("({} COLLATE {})", text, name_);
  if (folding_.ignores_case) text = fmt::format("lower({} COLLATE \"und-x-icu\")", text);
  // The general collations take a sharp s for one s, and tell the Cyrillic short i from i.
  if (folding_.ignores_accents) {
    text = fmt::format(
        R"(regexp_replace(normalize(translate({}, U&'\00DF\03C2\0131', U&'s\03C3i'), NFD), '(?<!\u0438)[\u0300-\u036f]', '', 'g'))",
        text);
  }
  return fmt::format("({} COLLATE \"C\")", text);
}

std::string FoldingDomain::collation_creation() const {
  if (!has_own_collation()) return "";
  const bool has_options = folding_.language.find("-u-") != std::string::npos;
  return fmt::format(
      "CREATE COLLATION IF NOT EXISTS {} (provider = icu, deterministic = false, locale = "
      "'{}{}{}-ks-level{}')",
      name_, folding_.language, has_options ? "" : "-u",
      folding_.ignores_accents && !folding_.ignores_case ? "-kc-true" : "",
      folding_.ignores_accents ? 1
      : folding_.ignores_case  ? 2
                               : 3);
}

// The planner inlines the functions, so a join can hash, merge or use an index.
std::vector<std::string> FoldingDomain::creation() const {
  std::vector<std::string> statements = {fmt::format("CREATE DOMAIN {} AS varchar", name_)};
  if (has_own_collation()) statements.push_back(collation_creation());
  const std::pair<std::string_view, std::string_view> operands[] = {
      {name_, name_}, {name_, "text"}, {"text", name_}};
  for (const auto& [left, right] : operands) {
    for (const auto& [sign, word] : {std::pair("=", "eq"), std::pair("<>", "neq")}) {
      statements.push_back(
          fmt::format("CREATE FUNCTION {0}_{1}({2}, {3}) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL "
                      "SAFE AS $$SELECT {4} "
                      "{5} {6}$$; CREATE OPERATOR public.{5} (FUNCTION = {0}_{1}, LEFTARG = {2}, RIGHTARG = "
                      "{3}, RESTRICT = "
                      "{1}sel, JOIN = {1}joinsel)",
                      name_, word, left, right, folded("$1"), sign, folded("$2")));
    }
  }
  return statements;
}

bool is_folding_domain(const Column& target) { return target.target_type.starts_with(kDomainPrefix); }

std::string with_domain_schema(std::string_view type) {
  return fmt::format("{}{}",
                     type.starts_with(kDomainPrefix.substr(kDomainSchema.size())) ? kDomainSchema : "", type);
}

}  // namespace rowcast::sql
