#include "indexes.h"

#include <fmt/format.h>

#include "../tables/packed_record.h"
#include "rowcast/base/log.h"

namespace rowcast::sql {
namespace {

// An index for joins serves a child, so the parent's own definition does not say whether it is wanted.
constexpr std::string_view kJoinLabel = "_join";

bool follows_own_table(std::string_view index_name) {
  constexpr std::size_t kHashBytes = 9;
  const std::size_t hash = index_name.size() - std::min(index_name.size(), kHashBytes);
  return index_name.starts_with(kOwnIndexPrefix) && index_name[hash] == '_' &&
         index_name.find_first_not_of("0123456789abcdef", hash + 1) == std::string_view::npos &&
         !index_name.substr(kOwnIndexPrefix.size()).starts_with(kJoinLabel);
}

}  // namespace

Indexes::Indexes(const CopyConfig& config, TargetSession& session, MetadataTable& metadata, Tables& tables)
    : config_(config),
      session_(session),
      metadata_(metadata),
      tables_(tables),
      editor_(session.idle().make_index_editor()),
      entry_("indexes:" + config.client_id) {
  const std::string stored = config.is_verifier || !config.follows_ddl ? "" : metadata.read(entry_);
  if (stored.empty()) return;
  for (const auto& text : unpacked_record(stored)) {
    Table table = deserialize_table(text.get<std::string>());
    requests_[table.name] = table;
  }
}

std::size_t Indexes::count_others(const TableName& target_name) {
  (void)session_.idle();
  return std::ranges::count_if(editor_->names(target_name),
                               [](const std::string& name) { return !name.starts_with(kOwnIndexPrefix); });
}

void Indexes::request(const Table& source) {
  if (!config_.follows_ddl || source.columns.empty()) return;
  requests_[source.name] = source;
  has_unsaved_requests_ = true;
}

const Column* Indexes::copied(const Table& source, const Column& column, const Table& target) const {
  return copied_column(config_, session_.dialect(), source.name, column, target).target;
}

void Indexes::drop_outdated(const Table& source, const Table& target, const ColumnFinder& finder) {
  // A definition that was pieced together from messages and the copy itself lacks the source's earlier keys.
  if (!config_.has_source && source.details != Details::kKnown) return;
  const std::vector<WantedIndex> kept = wanted_indexes(source, target, IndexScope::kAll, *editor_, finder);
  (void)session_.idle();
  for (const std::string& name : editor_->names(target.name)) {
    const auto is_it = [&](const WantedIndex& index) { return index.is_named(name); };
    if (follows_own_table(name) && std::ranges::none_of(kept, is_it))
      session_.run_beside({editor_->drop(target.name, name), source.name});
  }
}

void Indexes::prepare_for(const DdlChange& change) {
  if (!config_.follows_ddl || !change.before || !change.after ||
      change.kind == DdlChange::Kind::kTableCreate || !config_.captures(change.name))
    return;
  const auto target = tables_.live(change.name);
  if (!target) return;
  const Table& before = *change.before;
  Table after = *change.after;
  after.name = before.name;
  const auto origin_of = [&](const Column& column) -> const Column* {
    const std::size_t place = &column - after.columns.data();
    const auto origin =
        place < change.origins.size() ? change.origins[place] : before.find_column(column.name);
    return origin ? &before.columns[*origin] : nullptr;
  };
  const auto if_unchanged = [&](const Column& column) -> const Column* {
    const Column* const origin = origin_of(column);
    const Dialect& dialect = session_.dialect();
    const bool is_same =
        origin != nullptr && origin->name == column.name &&
        dialect.column_type(*origin, ColumnRole::kValue) == dialect.column_type(column, ColumnRole::kValue);
    return is_same ? copied(before, *origin, target->shape) : nullptr;
  };
  drop_outdated(after, target->shape, if_unchanged);

  // A comment that the source never had is a user's, so only this change can tell which ones to remove.
  Comments removed;
  if (!before.comment.empty() && after.comment.empty()) removed[""];
  for (const Column& column : after.columns) {
    const Column* const origin = origin_of(column);
    if (origin == nullptr || origin->comment.empty() || !column.comment.empty()) continue;
    if (const Column* const present = copied(before, *origin, target->shape)) removed[present->name];
  }
  if (removed.empty() || tables_.style_of(change.name) != TableStyle::kNative) return;
  (void)session_.idle();
  for (std::string& text : editor_->set_comments(target->shape.name, removed))
    session_.run_beside({std::move(text), change.name});
}

void Indexes::prepare_for_widening(const Table& source, const Column& column) {
  const auto target = tables_.find(source.name);
  const auto unless_widened = [&](const Column& each) {
    return each.name == column.name ? nullptr : copied(source, each, target->shape);
  };
  drop_outdated(source, target->shape, unless_widened);
  if (config_.has_source) request(source);
}

std::vector<TargetStatement> Indexes::settle() {
  if (!std::exchange(has_unsaved_requests_, false) || config_.is_verifier) return {};
  std::vector<std::string> tables;
  for (const auto& entry : requests_) tables.push_back(serialize(entry.second));
  return {metadata_.upsert(entry_, tables.empty() ? "" : packed_record(tables))};
}

bool Indexes::is_due() const { return !requests_.empty() && Clock::now() >= next_attempt_; }

void Indexes::build() {
  constexpr std::chrono::minutes kPause(1);
  (void)session_.idle();
  for (auto request = requests_.begin(); request != requests_.end();) {
    try {
      build_for(request->second);
      request = requests_.erase(request);
    } catch (const TargetBusy& failure) {
      log::warn("The indexes of {} have to wait, and the copy goes on without them: {}",
                request->first.quoted(), failure.what());
      next_attempt_ = Clock::now() + kPause;
      ++request;
    }
  }
  has_unsaved_requests_ = true;
  for (const TargetStatement& statement : settle()) session_.idle().execute(statement.text);
}

Comments Indexes::comments_of(const Table& source, const Table& target) const {
  Comments comments;
  if (!source.comment.empty()) comments[""] = source.comment;
  for (const Column& column : source.columns) {
    const Column* const present = column.comment.empty() ? nullptr : copied(source, column, target);
    if (present != nullptr) comments[present->name] = column.comment;
  }
  return comments;
}

void Indexes::build_for(const Table& source) {
  // The end of a refill asks again.
  const auto target = tables_.is_staged(source.name) ? nullptr : tables_.live(source.name);
  if (!target) return;
  const TableName& table = target->shape.name;
  const bool is_native = tables_.style_of(source.name) == TableStyle::kNative;
  const IndexScope scope = is_native && config_.copies_indexes ? IndexScope::kAll : IndexScope::kNeeded;
  const auto finder = [&](const Column& column) { return copied(source, column, target->shape); };
  for (const WantedIndex& index : wanted_indexes(source, target->shape, scope, *editor_, finder))
    create(table, index);
  if (!is_native) return;
  if (const Comments comments = comments_of(source, target->shape); !comments.empty()) {
    for (const std::string& statement : editor_->set_comments(table, comments)) attempt(table, {statement});
  }
  build_on_parents(source, target->shape);
  if (const auto children = early_children_.extract(source.name)) {
    for (const auto& [name, child] : children.mapped()) {
      if (const auto copy = tables_.find(name)) build_on_parents(child, copy->shape);
    }
  }
}

void Indexes::build_on_parents(const Table& source, const Table& target) {
  for (const ForeignKey& key : source.foreign_keys) {
    const auto parent = config_.captures(key.parent) ? tables_.live(key.parent) : nullptr;
    std::vector<Column> children;
    children.reserve(key.columns.size());
    std::vector<IndexPart> parts;
    for (std::size_t i = 0; i < key.columns.size() && i < key.parent_columns.size(); ++i) {
      const auto place = source.find_column(key.columns[i]);
      const Column* const own = place ? copied(source, source.columns[*place], target) : nullptr;
      if (own == nullptr) break;
      const Column* const referred =
          !parent ? own : copied({key.parent}, {.name = key.parent_columns[i]}, parent->shape);
      if (referred == nullptr) break;
      children.emplace_back(source.columns[*place]).target_type = own->target_type;
      parts.push_back({&children.back(), referred});
    }
    const std::string definition = editor_->parent_definition(parts);
    if (definition.empty()) continue;
    if (parent) {
      create(parent->shape.name, {fmt::format("{}_{}", kJoinLabel, key.parent.table), definition});
    } else {
      early_children_[key.parent][source.name] = source;
    }
  }
}

void Indexes::create(const TableName& table, const WantedIndex& index) {
  if (std::ranges::any_of(editor_->names(table),
                          [&](const std::string& name) { return index.is_named(name); }))
    return;
  int number = 1;
  while (editor_->is_name_taken(table, index.name(number))) ++number;
  log::debug("Building the index {} on {}.", index.name(number), session_.dialect().qualified(table));
  attempt(table, editor_->create(table, index.name(number), index.definition));
}

void Indexes::attempt(const TableName& table, const std::vector<std::string>& statements) {
  for (const std::string& statement : statements) {
    try {
      session_.idle().execute(statement);
    } catch (const TargetLost&) {
      throw;
    } catch (const Error& refusal) {
      return log::warn("{} goes on without an index or a comment, since {} refused \"{:.300}\": {}",
                       session_.dialect().qualified(table), config_.url.shown(), statement, refusal.what());
    }
  }
}

}  // namespace rowcast::sql
