#include "functions.h"

namespace rowcast::sql {

const FunctionForms& postgres_functions() {
  using enum Sort;
  static const FunctionForms forms = {
      // The source computes in 64 bits, where PostgreSQL would overflow a column's own type.
      {"+", {kInteger, kInteger}, kInteger, "(CAST({0} AS numeric) + {1})"},
      {"-", {kInteger, kInteger}, kInteger, "(CAST({0} AS numeric) - {1})"},
      {"*", {kInteger, kInteger}, kInteger, "(CAST({0} AS numeric) * {1})"},
      {"/", {kDecimal, kDecimal}, kDecimal, "(CAST({0} AS numeric) / NULLIF({1}, 0))"},
      {"/", {kReal, kReal}, kReal, "({0} / NULLIF({1}, 0))"},
      {"div", {kDecimal, kDecimal}, kInteger, "div({0}, NULLIF({1}, 0))"},
      {"round", {kDecimal}, kInteger, "round({0})"},
      {"round", {kDecimal, kInteger}, kDecimal, "round(CAST({0} AS numeric), CAST({1} AS integer))"},
      {"floor", {kDecimal}, kInteger, "floor(CAST({0} AS numeric))"},
      {"floor", {kReal}, kInteger, "CAST(floor({0}) AS numeric)"},
      {"ceiling", {kDecimal}, kInteger, "ceiling(CAST({0} AS numeric))"},
      {"ceiling", {kReal}, kInteger, "CAST(ceiling({0}) AS numeric)"},
      {"greatest",
       {kInteger, kInteger},
       kInteger,
       "(CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END)"},
      {"greatest",
       {kDecimal, kDecimal},
       kDecimal,
       "(CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END)"},
      {"least",
       {kInteger, kInteger},
       kInteger,
       "(CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END)"},
      {"least",
       {kDecimal, kDecimal},
       kDecimal,
       "(CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END)"},
      {"rand", {}, kReal, "random()"},

      {"length", {kText}, kInteger, "octet_length({0})"},
      {"left", {kText, kInteger}, kText, "left({0}, {1})"},
      {"right", {kText, kInteger}, kText, "right({0}, {1})"},
      {"substr", {kText, kInteger}, kText, "substr({0}, {1})"},
      {"substr", {kText, kInteger, kInteger}, kText, "substr({0}, {1}, {2})"},
      {"replace", {kText, kText, kText}, kText, "replace({0}, {1}, {2})"},
      {"like", {kText, kText}, kBoolean, "({0} LIKE {1})"},
      {"ilike", {kText, kText}, kBoolean, "({0} ILIKE {1})"},
      {"regexp_like", {kText, kText}, kBoolean, "({0} ~ {1})"},
      {"iregexp_like", {kText, kText}, kBoolean, "({0} ~* {1})"},
      {"md5", {kText}, kText, "md5({0})"},
      {"uuid", {}, kText, "CAST(gen_random_uuid() AS text)"},
      {"uuid_to_bin", {}, kBytes, "uuid_send(gen_random_uuid())"},

      // The source's clock stands still for a statement, and CURRENT_TIMESTAMP would for a transaction.
      {"now", {}, kDateTime, "date_trunc('second', statement_timestamp())"},
      {"now", {kInteger}, kDateTime, "statement_timestamp()"},
      {"utc_timestamp", {}, kDateTime, "date_trunc('second', timezone('UTC', statement_timestamp()))"},
      {"curdate", {}, kDate, "CURRENT_DATE"},
      {"unix_timestamp", {}, kInteger, "CAST(floor(extract(epoch FROM statement_timestamp())) AS bigint)"},
      {"as date", {kDateTime}, kDate, "CAST({0} AS date)"},
      {"year", {kDateTime}, kInteger, "CAST(extract(year FROM {0}) AS integer)"},
      {"month", {kDateTime}, kInteger, "CAST(extract(month FROM {0}) AS integer)"},
      {"day", {kDateTime}, kInteger, "CAST(extract(day FROM {0}) AS integer)"},
      {"add interval",
       {kDateTime, kInteger, kText},
       kDateTime,
       "({0} + {1} * CAST('1 ' || {2} AS interval))"},
      {"add calendar interval",
       {kDateTime, kInteger, kText},
       kDateTime,
       "({0} + {1} * CAST('1 ' || {2} AS interval))"},

      {"json_valid", {kJson}, kBoolean, "({0} IS NULL OR CAST({0} AS json) IS NOT NULL)"},
      {"json_valid", {kText}, kBoolean, "({0} IS NULL OR CAST({0} AS json) IS NOT NULL)"},
      // The source gives the text 'null' for a JSON null.
      {"json path",
       {kJson, kText},
       kText,
       "(CASE WHEN jsonb_path_exists(CAST({0} AS jsonb), {1}) THEN "
       "coalesce(jsonb_path_query_first(CAST({0} AS jsonb), {1}) #>> '{{}}', 'null') END)"}};
  return forms;
}

}  // namespace rowcast::sql
