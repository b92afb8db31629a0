#include "functions.h"

namespace rowcast::sql {

const FunctionForms& sqlite_functions() {
  using enum Sort;
  static const FunctionForms forms = {
      {"/", {kDecimal, kDecimal}, kDecimal, "(CAST({0} AS real) / {1})"},
      {"/", {kReal, kReal}, kReal, "(CAST({0} AS real) / {1})"},
      {"div", {kInteger, kInteger}, kInteger, "({0} / {1})"},
      {"round", {kInteger}, kInteger, "{0}"},
      {"round", {kDecimal}, kInteger, "CAST(round({0}) AS integer)"},
      {"round", {kDecimal, kInteger}, kDecimal, "round({0}, {1})"},
      {"greatest", {kInteger, kInteger}, kInteger, "max({0}, {1})"},
      {"greatest", {kDecimal, kDecimal}, kDecimal, "max({0}, {1})"},
      {"least", {kInteger, kInteger}, kInteger, "min({0}, {1})"},
      {"least", {kDecimal, kDecimal}, kDecimal, "min({0}, {1})"},
      // SQLite computes decimals in binary, in which 0.1 + 0.2 is not 0.3. A double holds 15 digits, and
      // the product keeps a NULL.
      {"comparable", {kDecimal}, kDecimal, "({0} * 0 + printf('%.15g', {0}))"},

      {"length", {kText}, kInteger, "length(CAST({0} AS blob))"},
      {"left", {kText, kInteger}, kText, "substr({0}, 1, {1})"},
      {"right", {kText, kInteger}, kText, "substr({0}, -{1})"},
      {"substr", {kText, kInteger}, kText, "substr({0}, {1})"},
      {"substr", {kText, kInteger, kInteger}, kText, "substr({0}, {1}, {2})"},
      {"replace", {kText, kText, kText}, kText, "replace({0}, {1}, {2})"},
      {"ilike", {kText, kText}, kBoolean, R"(({0} LIKE {1} ESCAPE '\'))"},
      {"uuid",
       {},
       kText,
       "lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) || "
       "'-a' || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))"},
      {"uuid_to_bin", {}, kBytes, "randomblob(16)"},

      // Times are text, with as many digits of a second as their columns have.
      {"comparable",
       {kDateTime},
       kDateTime,
       "({0} || substr('0000-00-00 00:00:00.000000', length({0}) + 1))"},
      {"now", {}, kDateTime, "CURRENT_TIMESTAMP"},
      {"now", {kInteger}, kDateTime, "strftime('%Y-%m-%d %H:%M:%f', 'now')"},
      {"utc_timestamp", {}, kDateTime, "CURRENT_TIMESTAMP"},
      {"curdate", {}, kDate, "CURRENT_DATE"},
      {"unix_timestamp", {}, kInteger, "CAST(strftime('%s', 'now') AS integer)"},
      {"as date", {kDateTime}, kDate, "substr({0}, 1, 10)"},
      {"year", {kDateTime}, kInteger, "CAST(substr({0}, 1, 4) AS integer)"},
      {"month", {kDateTime}, kInteger, "CAST(substr({0}, 6, 2) AS integer)"},
      {"day", {kDateTime}, kInteger, "CAST(substr({0}, 9, 2) AS integer)"},
      {"add interval",
       {kDateTime, kInteger, kText},
       kDateTime,
       "(datetime(substr({0}, 1, 19), {1} || ' ' || {2}) || substr({0}, 20))"},

      {"json_valid", {kJson}, kBoolean, "({0} IS NULL OR json_valid({0}))"},
      {"json_valid", {kText}, kBoolean, "({0} IS NULL OR json_valid({0}))"},
      {"json path",
       {kJson, kText},
       kText,
       "(CASE json_type({0}, {1}) WHEN 'text' THEN json_extract({0}, {1}) ELSE {0} -> {1} END)"}};
  return forms;
}

}  // namespace rowcast::sql
