#include "indirect_writes.h"

#include <fmt/format.h>

#include "../search/scan.h"
#include "rowcast/mysql/account.h"
#include "rowcast/mysql/catalogue.h"

namespace rowcast {
namespace {

std::string describe_code(StoredCodeChange::Kind kind, const TableName& name) {
  using enum StoredCodeChange::Kind;
  return fmt::format("the {} {}",
                     kind == kTrigger ? "trigger or foreign key"
                     : kind == kView  ? "view"
                                      : "routine",
                     name.quoted());
}

// An ALTER keeps a table's triggers, and is the only redefinition that reads the table.
bool removes_name(const Statement& statement, const NameEffect& effect) {
  if (effect.kind == NameEffect::Kind::kTouches) return false;
  if (effect.kind != NameEffect::Kind::kRedefines) return true;
  return !effect.name.table.empty() && std::ranges::count(statement.reads, effect.name) == 0;
}

}  // namespace

// A routine's name matches in any letter case.
IndirectWrites::CodeName IndirectWrites::code_name(CodeKind kind, const TableName& name) const {
  TableName key = schema_.key_of(name);
  if (kind == CodeKind::kRoutine) key.table = fold_case(key.table);
  return {kind, std::move(key)};
}

void IndirectWrites::add(const StoredCodeChange& change) {
  const CodeName name = code_name(change.kind, change.names.front());
  const TableName cause = change.kind == CodeKind::kTrigger ? schema_.key_of(change.table) : name.second;
  (change.kind == CodeKind::kRoutine ? of_calls_ : of_writes_)[cause].push_back({name, *change.created});
  causes_[name] = cause;
}

void IndirectWrites::remove(const CodeName& name) {
  created_code_.erase(name);
  // A function and a procedure can share a name, so what was known of either stays.
  if (name.first == CodeKind::kRoutine) return;
  if (const auto cause = causes_.extract(name))
    std::erase_if(of_writes_[cause.mapped()], [&](const Code& code) { return code.name == name; });
}

void IndirectWrites::follow(const LoggedStatement& statement) {
  if (statement.parsed.kind != Statement::Kind::kInert) return;
  const auto change = parse_stored_code(statement.sql, statement.context);
  if (!change) return;
  for (const TableName& name : change->names) {
    if (change->removes) remove(code_name(change->kind, name));
  }
  if (!change->created) return;
  add(*change);
  created_code_.insert(code_name(change->kind, change->names.front()));
}

void IndirectWrites::follow(const DdlChange& change) {
  const TableName before = schema_.key_of(change.name);
  const TableName after = schema_.key_of(change.new_name);
  if (change.kind == DdlChange::Kind::kDatabaseDrop) {
    std::erase_if(created_tables_, [&](const TableName& name) { return name.database == before.database; });
  } else if (change.kind == DdlChange::Kind::kTableCreate || change.kind == DdlChange::Kind::kTableDrop) {
    of_writes_.erase(before);
    created_tables_.erase(before);
    if (change.kind == DdlChange::Kind::kTableCreate) created_tables_.insert(before);
  } else if (change.kind == DdlChange::Kind::kTableAlter && before != after) {
    if (created_tables_.erase(before) != 0) created_tables_.insert(after);
    const auto triggers = of_writes_.extract(before);
    if (!triggers) return;
    for (const Code& code : triggers.mapped()) {
      causes_[code.name] = after;
      of_writes_[after].push_back(code);
    }
  }
}

void IndirectWrites::read_catalogue(const std::string& database, const Place& place) {
  if (source_ == nullptr || sees_triggers_.contains(database)) return;
  Connection& session = source_->schema_sql();
  const std::vector<StoredCodeChange> found = Catalogue(session).stored_code(database);
  const bool sees_triggers = Account(session).has_on("TRIGGER", database);
  read_later_removals(place);
  for (const StoredCodeChange& change : found) {
    // What the binlog has shown is of the right time.
    if (!created_code_.contains(code_name(change.kind, change.names.front()))) add(change);
  }
  sees_triggers_[database] = sees_triggers;
}

void IndirectWrites::read_later_removals(const Place& place) {
  if (read_ahead_until_ && read_ahead_until_->server != place.boundary.server) {
    read_ahead_until_.reset();
    last_removals_.clear();
  }
  const bool goes_on = read_ahead_until_ && read_ahead_until_->at > place.boundary.at;
  const Position end = source_->position_at(source_->end().at);
  Scan{goes_on ? *read_ahead_until_ : place.boundary, end}.run(
      *source_, [&](const GroupTracker& tracker, const Step& step, const Event& event) {
        if (step.kind != Step::Kind::kStatement) return true;
        const LoggedStatement later(tracker);
        const Coordinates at = Place::of(tracker, event).coordinates();
        for (const NameEffect& effect : later.parsed.effects) {
          if (removes_name(later.parsed, effect))
            last_removals_[code_name(CodeKind::kView, effect.name)] = at;
        }
        if (const auto change = parse_stored_code(later.sql, later.context); change && change->removes) {
          for (const TableName& name : change->names) last_removals_[code_name(change->kind, name)] = at;
        }
        return true;
      });
  read_ahead_until_ = end;
}

bool IndirectWrites::is_removed_later(const CodeName& name, const Place& place) const {
  const auto removal = last_removals_.find(name);
  return removal != last_removals_.end() && removal->second > place.coordinates() &&
         !created_code_.contains(name);
}

std::optional<IndirectWrites::Path> IndirectWrites::find_doubt(const TableName& table,
                                                               const Place& place) const {
  const CodeName as_view{CodeKind::kView, table};
  const std::string writes = "writes " + table.quoted();
  if (const auto known = schema_.find(table); known && known->engine == "mrg_myisam")
    return Path{writes + ", a MERGE table whose rows lie in others"};
  if (created_tables_.contains(table) || created_code_.contains(as_view)) return std::nullopt;
  if (source_ == nullptr) return Path{writes + ", whose triggers these files do not show"};
  if (!sees_triggers_.at(table.database)) {
    return Path{
        writes + ", whose triggers the account cannot see",
        fmt::format("To let rowcast tell whether they reach a captured table, GRANT TRIGGER, SHOW VIEW "
                    "ON {}.* to the account.",
                    quote_identifier(table.database))};
  }
  for (const TableName& name : {table, TableName{table.database, ""}, TableName()}) {
    if (is_removed_later({CodeKind::kView, name}, place))
      return Path{writes + ", which has been dropped or replaced since, with any triggers"};
  }
  // DROP TRIGGER does not name the table.
  for (auto removal = last_removals_.lower_bound({CodeKind::kTrigger, {table.database, ""}});
       removal != last_removals_.end() && removal->first.first == CodeKind::kTrigger &&
       removal->first.second.database == table.database;
       ++removal) {
    if (is_removed_later(removal->first, place))
      return Path{fmt::format("{}, which may have had the dropped trigger {}", writes,
                              removal->first.second.quoted())};
  }
  return std::nullopt;
}

std::optional<IndirectWrites::Path> IndirectWrites::find(const LoggedStatement& statement,
                                                         std::vector<TableName> written, const Place& place) {
  // MySQL lists every database that the statement and all that it set off have opened.
  const auto may_capture = [&](const auto& database) {
    return filter_.may_include_database(std::string(database));
  };
  if (const auto& opened = statement.session.accessed_databases;
      opened && std::ranges::none_of(*opened, may_capture))
    return std::nullopt;

  std::vector<Code> pending(1);
  pending[0].reach = reach_of_program(statement.sql, statement.context);
  pending[0].reach.written = std::move(written);
  pending[0].reach.is_unknown = false;
  std::set<TableName> read_views;
  std::set<CodeName> visited;
  const auto set_off = [&](const CodeByCause& all, const CodeName& cause) {
    const auto code = all.find(cause.second);
    if (code != all.end() && visited.insert(cause).second)
      pending.insert(pending.end(), code->second.begin(), code->second.end());
  };
  while (!pending.empty()) {
    const Code code = std::move(pending.back());
    pending.pop_back();
    const auto through = [&] { return describe_code(code.name.first, code.name.second); };
    if (code.reach.is_unknown) {
      const bool needs_grant = code.name.first == CodeKind::kView && !created_code_.contains(code.name);
      return Path{"may change any table through " + through(),
                  needs_grant ? "To let rowcast read that view, GRANT SHOW VIEW on it to the account." : ""};
    }
    for (const TableName& name : code.reach.written) {
      if (!code.name.second.table.empty() && filter_.may_include_rows(name))
        return Path{fmt::format("may change {} through {}", name.quoted(), through())};
      if (is_server_database(name.database)) continue;
      const CodeName table = code_name(CodeKind::kView, name);
      read_catalogue(table.second.database, place);
      if (auto doubt = find_doubt(table.second, place)) return doubt;
      set_off(of_writes_, table);
    }
    for (const TableName& name : code.reach.named) {
      if (!schema_.find_database(name.database) || is_server_database(name.database)) continue;
      const CodeName view = code_name(CodeKind::kView, name);
      read_catalogue(view.second.database, place);
      if (!causes_.contains(view) || !read_views.insert(view.second).second) continue;
      // Reading a view writes nothing, but for what its functions do.
      for (Code query : of_writes_[view.second]) {
        query.reach.written.clear();
        pending.push_back(std::move(query));
      }
    }
    for (const TableName& name : code.reach.called) {
      if (name.database.empty() || is_server_database(name.database)) continue;
      const CodeName routine = code_name(CodeKind::kRoutine, name);
      read_catalogue(routine.second.database, place);
      if (is_removed_later(routine, place))
        return Path{fmt::format("calls {}, which has been dropped or replaced since", name.quoted())};
      set_off(of_calls_, routine);
    }
  }
  return std::nullopt;
}

}  // namespace rowcast
