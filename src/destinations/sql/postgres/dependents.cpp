#include "dependents.h"

#include <fmt/format.h>

namespace rowcast::sql {
namespace {

// Each view comes after those that it reads.
constexpr const char* kViewsOnColumns = R"(
WITH RECURSIVE users (id, depth) AS (
  SELECT ev_class, 1 FROM pg_depend JOIN pg_rewrite r ON r.oid = objid AND rulename = '_RETURN'
  WHERE classid = 'pg_rewrite'::regclass AND {uses_columns}
  UNION
  SELECT ev_class, depth + 1 FROM users JOIN pg_depend ON refobjid = id
  JOIN pg_rewrite r ON r.oid = objid AND rulename = '_RETURN' AND ev_class <> id
  WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass)
SELECT c.oid, nspname, relname, CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END,
       relowner::regrole, pg_has_role(relowner, 'USAGE'), quote_ident(current_user),
       has_schema_privilege(relowner, relnamespace, 'CREATE') OR current_setting('is_superuser')::bool
FROM (SELECT id, max(depth) AS depth FROM users GROUP BY id) found
JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace ORDER BY depth, c.oid)";

// The REVOKE undoes what the account's default privileges give to a new view.
constexpr const char* kViewStatements = R"(
WITH v AS (SELECT oid AS id, oid::regclass AS name, * FROM pg_class WHERE oid = {id})
SELECT text FROM (
  SELECT 1, format('CREATE {kind} %s%s AS %s%s', name, ' WITH (' || array_to_string(reloptions, ', ') || ')',
    rtrim(pg_get_viewdef(id), ';'), CASE WHEN relkind = 'm' THEN ' WITH NO DATA' END) FROM v
  UNION ALL SELECT DISTINCT 2, format('REVOKE ALL ON %s FROM %s', name,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM v, pg_default_acl, aclexplode(defaclacl) WHERE defaclobjtype = 'r' AND grantee <> defaclrole
  UNION ALL SELECT 3, format('ALTER {kind} %s OWNER TO %s', name, relowner::regrole) FROM v
  UNION ALL SELECT 4, format('GRANT %s%s ON %s TO %s%s', privilege_type, part, name,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
    CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM v, LATERAL (SELECT '', relacl UNION ALL SELECT format(' (%I)', attname), attacl FROM pg_attribute
                     WHERE attrelid = id) lists (part, acl), aclexplode(acl)
  UNION ALL SELECT 5, CASE objsubid WHEN 0 THEN format('COMMENT ON {kind} %s', name)
    ELSE format('COMMENT ON COLUMN %s.%I', name, attname) END || format(' IS %L', description)
    FROM v JOIN pg_description ON objoid = id AND classoid = 'pg_class'::regclass
    LEFT JOIN pg_attribute ON attrelid = id AND attnum = objsubid
  UNION ALL SELECT 5, format('ALTER VIEW %s ALTER %I SET DEFAULT %s', name, attname, pg_get_expr(adbin, id))
    FROM v JOIN pg_attrdef ON adrelid = id JOIN pg_attribute ON attrelid = id AND attnum = adnum
  UNION ALL SELECT 5, pg_get_indexdef(indexrelid) FROM v JOIN pg_index ON indrelid = id
  UNION ALL SELECT 5, pg_get_triggerdef(t.oid) FROM v JOIN pg_trigger t ON tgrelid = id
  UNION ALL SELECT 5, pg_get_ruledef(r.oid) FROM v JOIN pg_rewrite r ON ev_class = id AND rulename <> '_RETURN'
  UNION ALL SELECT 6, format('REFRESH MATERIALIZED VIEW %s', name) FROM v WHERE relkind = 'm' AND relispopulated
) statements (turn, text) ORDER BY turn)";

constexpr const char* kTriggersAndPolicies = R"(
SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass),
       format('%s; ALTER TABLE %s %s TRIGGER %I', pg_get_triggerdef(oid), tgrelid::regclass, CASE tgenabled
         WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE' END,
         tgname)
FROM pg_trigger WHERE NOT tgisinternal
  AND oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_trigger'::regclass AND {uses_columns})
UNION ALL
SELECT format('DROP POLICY %I ON %s', polname, polrelid::regclass),
       format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, polrelid::regclass, permissive, cmd,
         (SELECT string_agg(quote_ident(role), ', ') FROM unnest(roles) role), ' USING (' || qual || ')',
         ' WITH CHECK (' || with_check || ')')
FROM pg_policy JOIN pg_policies ON policyname = polname
  AND to_regclass(format('%I.%I', schemaname, tablename)) = polrelid
WHERE oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_policy'::regclass AND {uses_columns}))";

// Before version 15, the column itself depends on those that it reads, and not its expression.
constexpr const char* kGeneratedColumns = R"(
SELECT attname, format('ALTER TABLE %s DROP COLUMN %I', attrelid::regclass, attname),
       format('ALTER TABLE %s ADD COLUMN %I %s GENERATED ALWAYS AS (%s) %s', attrelid::regclass, attname,
         format_type(atttypid, atttypmod), pg_get_expr(adbin, adrelid),
         CASE attgenerated WHEN 's' THEN 'STORED' END)
FROM pg_attribute JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = {table} AND attgenerated <> '' AND EXISTS (SELECT 1 FROM pg_depend WHERE {uses_columns}
  AND (classid, objid, objsubid) IN (('pg_attrdef'::regclass, d.oid, 0), ('pg_class'::regclass, attrelid, attnum)))
ORDER BY attnum)";

class DependentFinder {
 public:
  DependentFinder(Dialect& dialect, const TableName& table)
      : dialect_(dialect), table_(table), relation_(text(dialect.qualified(table)) + "::regclass") {}

  Dependents find(std::vector<std::string> columns) {
    const std::vector<std::string> generated = add_generated_columns(columns);
    columns.insert(columns.end(), generated.begin(), generated.end());
    for (const auto& row : query(kViewsOnColumns, columns)) add_view(row);
    for (const auto& row : query(kTriggersAndPolicies, columns))
      add(row[0].value_or(""), row[1].value_or(""));
    // Readers lock a view before what it reads. The same order here keeps them out of a deadlock.
    std::ranges::reverse(found_.drop);
    const auto is_view = [&](const DdlStep& step) { return step.target_name != table_; };
    std::stable_partition(found_.drop.begin(), found_.drop.end(), is_view);
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string text(std::string_view value) const {
    return dialect_.literal({Value::Kind::kText, value});
  }

  Rows query(const char* pattern, const std::vector<std::string>& columns) {
    std::vector<std::string> names;
    for (const std::string& name : columns) names.push_back(text(name));
    const std::string uses_columns = fmt::format(
        "refclassid = 'pg_class'::regclass AND refobjid = {0} AND refobjsubid IN (SELECT a.attnum FROM "
        "pg_attribute a WHERE a.attrelid = {0} AND a.attname IN ({1}))",
        relation_, fmt::join(names, ", "));
    return dialect_.query(fmt::format(fmt::runtime(pattern), fmt::arg("uses_columns", uses_columns),
                                      fmt::arg("table", relation_)));
  }

  void add(std::string drop, std::string restore) {
    found_.drop.push_back({std::move(drop), table_});
    found_.restore.push_back({std::move(restore), table_});
  }

  std::vector<std::string> add_generated_columns(const std::vector<std::string>& columns) {
    std::vector<std::string> names;
    for (const auto& row : query(kGeneratedColumns, columns)) {
      names.push_back(row[0].value_or(""));
      add(row[1].value_or(""), row[2].value_or(""));
    }
    if (names.empty()) return names;
    for (const auto& row : query("SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indexrelid IN "
                                 "(SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND "
                                 "{uses_columns})",
                                 names))
      found_.restore.push_back({row[0].value_or(""), table_});
    return names;
  }

  void add_view(const Rows::value_type& row) {
    const TableName view{row[1].value_or(""), row[2].value_or("")};
    const std::string kind = row[3].value_or("");
    if (row[5] != "t") {
      throw Error(
          "A column of {} changes its type, so the view {} has to be made anew, which only its owner may do. "
          "Run GRANT {} TO {}, or drop that view, and start rowcast again.",
          dialect_.qualified(table_), dialect_.qualified(view), row[4].value_or(""), row[6].value_or(""));
    }
    if (row[7] != "t") {
      throw Error(
          "A column of {} changes its type, so the view {} has to be made anew, which its owner may not do. "
          "Run GRANT CREATE ON SCHEMA {} TO {}, or drop that view, and start rowcast again.",
          dialect_.qualified(table_), dialect_.qualified(view), dialect_.quote(view.database),
          row[4].value_or(""));
    }
    found_.drop.push_back({fmt::format("DROP {} {}", kind, dialect_.qualified(view)), view});
    for (const auto& statement : dialect_.query(fmt::format(
             fmt::runtime(kViewStatements), fmt::arg("id", row[0].value_or("")), fmt::arg("kind", kind))))
      found_.restore.push_back({statement[0].value_or(""), view});
  }

  Dialect& dialect_;
  const TableName& table_;
  std::string relation_;
  Dependents found_;
};

}  // namespace

Dependents dependents_of(Dialect& dialect, const TableName& table, const std::vector<std::string>& columns) {
  return columns.empty() ? Dependents() : DependentFinder(dialect, table).find(columns);
}

}  // namespace rowcast::sql
