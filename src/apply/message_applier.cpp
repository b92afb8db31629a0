#include "message_applier.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// Returns the id of the shard whose rows the message takes out of a merged table, if it does.
std::optional<std::string> removed_shard(const ParsedChange& change) {
  if (change.kind == ParsedChange::Kind::kStatement) return shard_in_removal(change.table, change.text);
  return change.partition_change.starts_with("shard-") ? std::optional(change.text) : std::nullopt;
}

}  // namespace

MessageApplier::MessageApplier(const ApplyConfig& config)
    : config_(config),
      copy_(config.copy),
      keyless_(copy_, config.copy),
      repeats_(keyless_),
      json_columns_(copy_),
      declared_columns_(copy_),
      stale_(copy_.metadata(), config.copy.client_id),
      topics_(copy_.metadata(), config.copy.client_id),
      filter_(config.filter),
      column_rules_(copy_, config.copy, config.filter),
      parser_({.hints = [this](const TableName& name) -> std::shared_ptr<const Table> {
                 if (auto declared = schema_.find(name)) return declared;
                 return json_columns_.shape_of(name);
               },
               .transforms = config.copy.transforms,
               .place_in_topic = [this](std::string_view topic,
                                        ParsedChange& change) { topics_.place(topic, change); }}),
      foreign_keys_(copy_, config.copy, config.filter, schema_) {
  if (config.flat) prepare_flat(*config.flat);
  // A file's changes come in one order, so a replay can give them their first versions and then adds no row.
  if (copy_.session().kind().needs_row_versions && !is_broker_url(config.input.url)) {
    const std::string series =
        fmt::format("{}:{}", config.copy.client_id, file_stream_name(config.input.url));
    count_entry_ = "count:" + series;
    changes_ = parse_integer<std::uint64_t>(copy_.metadata().read(count_entry_)).value_or(0);
    copy_.continue_series(series + ':');
  }
  if (config.input.skips_gaps) stale_.remove_if([](const TableName&) { return true; });
}

void MessageApplier::prepare_flat(const FlatConfig& flat) {
  const std::size_t dot = flat.table_name.find('.');
  TableName name{dot == std::string::npos ? "" : flat.table_name.substr(0, dot),
                 flat.table_name.substr(dot + 1)};
  if (!copy_.find(name)) name.table = to_ascii_lower(name.table);  // Servers fold a name without quotes.
  const auto target = copy_.find(name);
  if (!target)
    throw Error("{} has no table {}. Create it, or correct tableName.", config_.copy.url.shown(),
                flat.table_name);
  const auto columns_named = [&](const std::vector<std::string>& names) {
    std::vector<std::string> found;
    for (const std::string& each : names) {
      const auto column = target->shape.find_column_in_any_case(each);
      if (!column)
        throw Error("The table {} has no column {}. Correct key and nonKey.", flat.table_name, each);
      found.push_back(target->shape.columns[*column].name);
    }
    return found;
  };
  rules_ = {columns_named(flat.key), columns_named(flat.non_key)};
  flat_table_ = {.name = name, .columns = target->shape.columns};
  std::erase_if(flat_table_.columns, [&](const Column& column) {
    return flat.excludes_undeclared &&
           std::ranges::count(rules_.key, column.name) + std::ranges::count(rules_.assigned, column.name) ==
               0;
  });
}

std::string MessageApplier::entry_of(std::string_view stream) const {
  return fmt::format("input:{}:{}", config_.copy.client_id, stream);
}

std::optional<InputPosition> MessageApplier::last_done(const std::string& name) {
  Stream& stream = streams_[name];
  if (stream.has_moved) return stream.done;
  const std::string stored = copy_.metadata().read(entry_of(name));
  const std::vector<std::string_view> parts = split_list(stored, ' ');
  if (parts.size() != InputPosition().size()) return stream.done;
  InputPosition position;
  std::ranges::transform(parts, position.begin(),
                         [](std::string_view part) { return parse_integer<std::int64_t>(part).value_or(0); });
  if (stream.done != position) keyless_.forget_stream(name);
  return stream.done = position;
}

MessageApplier::Stream& MessageApplier::stream_of(std::string_view name) {
  if (!streams_.contains(name)) (void)last_done(std::string(name));
  return streams_.find(name)->second;
}

void MessageApplier::apply(const InputMessage& message) {
  Stream& stream = stream_of(message.stream);
  if (stream.done && message.position <= *stream.done) {
    if (!stream.has_moved) saved_[std::string(message.stream)] = *stream.done;
    return;
  }
  if (config_.flat) {
    take_flat(message);
  } else {
    parser_.parse(message, [&](const ParsedChange& change) {
      // One statement can come as several messages, and one repair is to serve for them all.
      has_halted_ |= !stale_.empty() && change.kind != ParsedChange::Kind::kPartitions &&
                     change.kind != ParsedChange::Kind::kStatement;
      if (has_halted_) return;
      begin_change(change);
      take(change, message);
      stream.transactions.observe(change);
    });
  }
  if (!has_halted_) stream.move_to(message.position);
}

void MessageApplier::pass_over(const InputMessage& message) {
  Stream& stream = stream_of(message.stream);
  stream.transactions.skip_unreadable();
  stream.move_to(message.position);
}

void MessageApplier::apply_alone(const InputMessage& message) {
  sql::TargetSession& session = copy_.session();
  session.set_savepoint();
  try {
    apply(message);
    foreign_keys_.cascades().flush();
    copy_.send();
    (void)session.idle();
  } catch (const sql::TargetLost&) {
    throw;
  } catch (const Error&) {
    copy_.discard();
    foreign_keys_.discard();
    open_tables_.clear();
    session.roll_back_to_savepoint();
    pass_over(message);
    throw;
  }
  session.release_savepoint();
}

void MessageApplier::begin_change(const ParsedChange& change) {
  ++changes_;
  time_us_ = change.time_us > 0 ? change.time_us : sql::clock_microseconds();
}

void MessageApplier::take(const ParsedChange& change, const InputMessage& message) {
  using enum ParsedChange::Kind;
  if (change.kind == kRow) return take_row(change, message);
  follow_cascades(change, message);
  if (const auto shard = removed_shard(change)) {
    if (!config_.copy.captures(change.table)) return;
    copy_.truncate_shard(change.table, *shard, next_moment());
    return keyless_.on_cascade(change.table);
  }
  if (change.kind == kStatement) return take_statement(change, message);
  if (change.kind == kMarker || !config_.copy.captures(change.table)) return;
  const bool keeps_old_rows = config_.copy.keep != sql::Keep::kCurrent;
  if (change.kind == kTruncate && !keeps_old_rows) truncate(change.table);
  if (change.kind == kTruncate && keeps_old_rows && repeats_.is_new_truncation(change, message))
    copy_.truncate(change.table, next_moment());
  if (change.kind == kPartitions)
    mark_stale(change.table, fmt::format("a {} ({})", change.partition_change, change.text), message);
  if (change.kind == kSnapshotStart) keyless_.start_snapshot(change.table);
  if (change.kind == kSnapshotEnd) keyless_.end_snapshot(change.table);
  if (change.kind != kTombstone || (skips_repeats(change.table) && !repeats_.is_new_tombstone(message)))
    return;
  const auto target = copy_.find(change.table);
  if (target && target->shape.row_key().size() == change.plan->columns.size())
    write(open_table(change), change.row, sql::TableWriter::Mode::kMirror);
}

bool MessageApplier::skips_repeats(const TableName& name) const {
  return foreign_keys_.involves(name) ||
         (config_.copy.keep != sql::Keep::kCurrent && config_.copy.captures(name));
}

void MessageApplier::take_row(const ParsedChange& change, const InputMessage& message) {
  const bool is_checked = skips_repeats(change.table);
  const bool is_snapshot = change.row.snapshot != SnapshotMark::kNone;
  if (is_checked && !is_snapshot && !repeats_.is_new_row(change, message)) return;
  follow_cascades(change, message);
  if (!config_.copy.captures(change.table)) return;
  const auto write_row = [&](const ParsedChange& passed) {
    OpenTable& table = open_table(passed);
    if (!table.is_keyless) {
      if (!is_checked || !is_snapshot || repeats_.is_new_snapshot_row(passed, message))
        write(table, passed.row, sql::TableWriter::Mode::kMirror);
      return;
    }
    if (!is_checked) return write_keyless(table, passed, message.stream);
    if (!is_snapshot) repeats_.keep_last_row(passed.table, message);
    ParsedChange checked = passed;
    checked.identity = nullptr;
    write_keyless(table, checked, message.stream);
  };
  if (!config_.filter.has_column_rules()) return write_row(change);
  const auto [row, is_certain] = column_rules_.apply(change.plan, change.row);
  if (!is_certain)
    mark_stale(change.table, "a partial row image that may have crossed a column rule", message);
  if (!row) return;
  ParsedChange passed = change;
  passed.row = *row;
  write_row(passed);
}

void MessageApplier::follow_cascades(const ParsedChange& change, const InputMessage& message) {
  if (foreign_keys_.empty()) return;
  foreign_keys_.observe(change, [this] { return next_moment(); });
  for (const TableName& name : foreign_keys_.find_disorder(change, {message.stream, time_us_}))
    mark_stale(name, "a cascade whose parent and children come through different partitions or topics",
               message);
  foreign_keys_.cascades().request_resnapshots();
  for (const TableName& name : copy_.take_resnapshot_requests())
    mark_stale(name, "a cascade that the copy cannot follow", message);
}

void MessageApplier::truncate(const TableName& name) {
  copy_.truncate(name, next_moment());
  keyless_.on_emptied(name);
}

void MessageApplier::mark_stale(const TableName& name, std::string_view cause, const InputMessage& message) {
  const std::string placed = fmt::format("{}, at {} of {}", cause, message.place, message.stream);
  if (!config_.input.skips_gaps) return stale_.add(name, placed);
  log::warn(
      "Rows of {} have changed by {}. Going on, as --skip says; rowcast verify --repair then corrects the "
      "copy.",
      name.quoted(), placed);
}

void MessageApplier::take_flat(const InputMessage& message) {
  using Mode = sql::TableWriter::Mode;
  const FlatConfig& flat = *config_.flat;
  if (!message.value && message.action.empty() && !flat.deletes_on_null)
    throw DecodeError("its value is null, and nullValueAction is FAIL");
  const std::string_view action = !message.action.empty() ? message.action
                                  : !message.value        ? "DELETE"
                                                          : std::string_view(flat.insert_mode);
  if (action != "INSERT" && action != "UPDATE" && action != "UPSERT" && action != "DELETE")
    throw DecodeError("it has the unknown ACTION \"{:.100}\"", action);
  parser_.parse_flat(message, flat_table_, [&](const ParsedChange& change) {
    begin_change(change);
    RowMap row = change.row;
    if (action == "DELETE") {
      row.kind = RowKind::kDelete;
      std::swap(row.before, row.after);
    }
    if (!filter_.includes(change)) return;
    write(open_table(change), row,
          action == "INSERT"   ? Mode::kPlainInsert
          : action == "UPDATE" ? Mode::kPlainUpdate
                               : Mode::kMirror);
  });
}

MessageApplier::OpenTable& MessageApplier::open_table(const ParsedChange& change) {
  constexpr std::size_t kMostOpenTables = 4096;
  if (const auto known = open_tables_.find(change.plan); known != open_tables_.end()) return known->second;
  if (open_tables_.size() == kMostOpenTables) open_tables_.clear();
  const bool is_missing = !copy_.find(change.table);
  // The table's own DDL says more than its rows do.
  if (const auto declared = schema_.find(change.table); declared && is_missing) copy_.prepare(*declared);
  const Table& sent = *change.plan->table;
  const auto types = change.has_guessed_types ? sql::TypeOrigin::kGuessed : sql::TypeOrigin::kDeclared;
  const auto target = copy_.prepare(sent, types);
  const bool is_keyless = !sql::has_key_for(target->shape, sent);
  if (is_missing) json_columns_.forget(change.table);
  if (!config_.flat) json_columns_.learn_from(sent);
  declared_columns_.learn_from(sent);
  if (is_missing && is_keyless) keyless_.on_emptied(change.table);
  return open_tables_[change.plan] = {copy_.open(change.plan, rules_, types), is_keyless};
}

void MessageApplier::write_keyless(OpenTable& table, const ParsedChange& change, std::string_view stream) {
  const std::uint64_t version = next_version();
  foreign_keys_.cascades().observe_write(change.row, {version, time_us_});
  for (const TableName& name : foreign_keys_.cascades().take_changed_tables()) keyless_.on_cascade(name);
  auto admitted = keyless_.admit(change, stream, table.writer->stored_version(version));
  if (!admitted) return;
  for (std::uint64_t i = 0; i < admitted->times; ++i) {
    table.writer->write(admitted->row, {version + i, time_us_}, sql::TableWriter::Mode::kMirror);
    admitted->row.kind = RowKind::kInsert;
  }
  version_ += admitted->times - 1;
}

void MessageApplier::write(OpenTable& table, const RowMap& row, sql::TableWriter::Mode mode) {
  const sql::Moment moment = next_moment();
  foreign_keys_.cascades().observe_write(row, moment);
  table.writer->write(row, moment, mode);
}

std::uint64_t MessageApplier::next_version() {
  if (!count_entry_.empty()) return changes_ * sql::kVersionStep;
  // Other instances and earlier runs have no counter in common but the clock.
  version_ = std::max<std::uint64_t>(version_ + 1, sql::clock_microseconds());
  return version_;
}

// If no earlier statement has defined its table, a statement is read against the target's table.
void MessageApplier::take_statement(const ParsedChange& change, const InputMessage& message) {
  // Messages do not name their server, and this one ignores a REFERENCES within a column's definition.
  const StatementContext context{
      .server = {false, 80400}, .database = change.table.database, .server_charset = &Charset::utf8mb4()};
  const Statement statement = parse_statement(change.text, context);
  if (statement.kind == Statement::Kind::kTruncate && config_.copy.captures(statement.written.at(0)))
    truncate(statement.written.at(0));
  // A statement on several tables comes once for each.
  const bool is_repeat = change.text == last_statement_ && statement.effects.size() > 1 &&
                         std::ranges::count(repeats_due_, change.table) > 0;
  if (is_repeat) std::erase(repeats_due_, change.table);
  if (statement.kind != Statement::Kind::kDdl || is_repeat) return;
  if (copy_.session().kind().ddl_commits || config_.copy.transforms.names().has_merges()) save();
  open_tables_.clear();
  for (const TableName& name : statement.reads) {
    const auto target = name.table.empty() || schema_.find(name) ? nullptr : json_columns_.shape_of(name);
    if (name.table.empty() && !schema_.find_database(name.database))
      schema_.put(Database{name.database, &Charset::utf8mb4()});
    if (!target) continue;
    Table table = *target;
    table.name = name;
    if (table.charset == nullptr) table.charset = &Charset::utf8mb4();
    schema_.put(declared_columns_.without_others(std::move(table)));
  }
  DdlOutcome outcome = rowcast::apply(statement, schema_);
  foreign_keys_.follow(schema_.commit());
  last_statement_ = change.text;
  repeats_due_.clear();
  for (DdlChange& each : outcome.changes) {
    if (&each != outcome.changes.data()) repeats_due_.insert(repeats_due_.end(), {each.name, each.new_name});
    if (each.kind == DdlChange::Kind::kTableCreate) each.before = nullptr;
    if (!each.name.table.empty() && !config_.copy.captures(each.name) &&
        !config_.copy.captures(each.new_name))
      continue;
    foreign_keys_.cascades().observe_schema_change(each);
    copy_.follow(each,
                 fmt::format("{}@{}#{}", message.stream, fmt::join(message.position, "."),
                             &each - outcome.changes.data()),
                 next_moment());
    if (each.after) {
      json_columns_.learn_from(*each.after);
      declared_columns_.declare(*each.after);
    }
    if (each.kind == DdlChange::Kind::kTableAlter) keyless_.on_altered(each.new_name);
    if (each.kind == DdlChange::Kind::kTableDrop) keyless_.on_emptied(each.name);
    for (const auto& table : each.dropped) keyless_.on_emptied(table->name);
  }
  for (const TableName& name : copy_.take_resnapshot_requests()) mark_stale(name, "a schema change", message);
  const bool empties = statement.partition_change && statement.partition_change->empties_table();
  for (const TableName& name : statement.repartitioned) {
    if (!config_.copy.captures(name)) continue;
    empties ? truncate(name) : mark_stale(name, "a change of its partitions or its tablespace", message);
  }
}

bool MessageApplier::is_inside_transaction() const {
  return std::ranges::any_of(streams_,
                             [](const auto& entry) { return entry.second.transactions.awaits_end(); });
}

// With one partition in sight, the wait is long enough for a producer's restart.
void MessageApplier::limit_waits(Input& input) {
  const bool sees_several = streams_.size() > 1;
  const std::chrono::seconds patience(sees_several ? 3 : 30);
  for (auto& [name, stream] : streams_) {
    if (!stream.transactions.has_awaited_end_for(patience)) continue;
    if (sees_several || input.has_several_streams()) {
      stream.transactions.stop_waiting();
    } else {
      stream.transactions.keep_waiting();
    }
  }
}

void MessageApplier::save() {
  // The positions come last. A target without transactions may crash between two statements, and a position
  // must not get ahead of the other entries.
  std::vector<sql::TargetStatement> metadata_writes;
  foreign_keys_.save(metadata_writes);
  stale_.save(metadata_writes);
  topics_.save(metadata_writes);
  json_columns_.save(metadata_writes);
  declared_columns_.save(metadata_writes);
  repeats_.settle_doubts();
  keyless_.save(metadata_writes);
  if (!count_entry_.empty())
    metadata_writes.push_back(copy_.metadata().upsert(count_entry_, std::to_string(changes_)));
  for (auto& [name, stream] : streams_) {
    if (!std::exchange(stream.has_moved, false) || !stream.done) continue;
    metadata_writes.push_back(
        copy_.metadata().compare_and_set(entry_of(name), fmt::format("{}", fmt::join(*stream.done, " "))));
    saved_[name] = *stream.done;
  }
  (void)copy_.commit(std::move(metadata_writes));
  (void)copy_.session().idle();
}

std::map<std::string, InputPosition> MessageApplier::commit() {
  save();
  return std::exchange(saved_, {});
}

}  // namespace rowcast
