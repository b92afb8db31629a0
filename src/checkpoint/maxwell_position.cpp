#include "maxwell_position.h"

#include "replicator/search/scan.h"
#include "replicator/tracking/live_schema.h"
#include "replicator/tracking/logged_statement.h"
#include "rowcast/base/text.h"
#include "rowcast/mysql/catalogue.h"

namespace rowcast {
namespace {

// By table, the text of the later statements that name it, in lower case. Empty if one is no plain ALTER.
using LaterDdl = std::map<TableName, std::optional<std::string>>;

LaterDdl read_later_ddl(Source& source, const Position& from, const Schema& schema) {
  LaterDdl later;
  Scan{from, source.position_at(source.end().at)}.run(
      source, [&](const GroupTracker& tracker, const Step& step, const Event&) {
        if (step.kind != Step::Kind::kStatement) return true;
        const LoggedStatement statement(tracker);
        const std::string text = fold_case(statement.publishable_text());
        const bool is_plain = trim(text).starts_with("alter") && text.find("convert") == std::string::npos;
        for (const NameEffect& effect : statement.parsed.effects) {
          const bool renames = effect.kind == NameEffect::Kind::kRenames;
          if (renames) later[schema.key_of(effect.new_name)].reset();
          auto& texts = later.try_emplace(schema.key_of(effect.name), "").first->second;
          if (renames || (!is_plain && effect.kind != NameEffect::Kind::kTouches)) texts.reset();
          if (texts) *texts += text;
        }
        return true;
      });
  return later;
}

bool has_word(std::string_view text, const std::string& word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return word.find_first_of("`\"") != std::string::npos;  // The statement would have it escaped.
}

}  // namespace

Location locate_inherited(Source& source, const MaxwellPosition& maxwell) {
  if (!maxwell.gtids) return locate(source, maxwell.at);
  // MySQL's set lacks the transaction in which the offset lies.
  Location by_gtids = locate(source, *maxwell.gtids);
  const Position start = source.position_at(by_gtids.position.at);
  std::optional<Gtid> gtid;
  bool holds_offset = false;
  const Position end = Scan{start, source.position_at(source.end().at)}.run(
      source, [&](const GroupTracker& tracker, const Step& step, const Event& event) {
        if (tracker.inside_group()) {
          gtid = tracker.group().gtid;
          holds_offset |= Coordinates{tracker.group().start.file, event.end_offset} == maxwell.at;
        }
        return step.kind != Step::Kind::kBoundary;
      });
  if (!holds_offset) return by_gtids;
  by_gtids.inside = locate(source, maxwell.at).inside;
  if (by_gtids.inside) return by_gtids;
  by_gtids.position.at = end.at;
  if (gtid && by_gtids.position.gtids) by_gtids.position.gtids->add(*gtid);
  return by_gtids;
}

void complete_inherited(Source& source, const Filter& filter, const Position& position, Schema& schema) {
  const Position place = source.position_at(position.at);
  LiveSchema(source, filter, schema).capture({place, place.at.offset}, Capture::kAll);
  std::vector<Table> live;
  Catalogue catalogue(source.schema_sql());
  for (const auto& [name, texts] : read_later_ddl(source, place, schema)) {
    if (auto table = texts && schema.find(name) ? catalogue.table(name) : std::nullopt)
      live.push_back(std::move(*table));
  }
  // Read again, so that it covers all that the catalogue has shown.
  LaterDdl later = read_later_ddl(source, place, schema);
  for (const Table& now : live) {
    const auto& texts = later[schema.key_of(now.name)];
    if (!texts || later.contains({schema.key_of(now.name).database, ""})) continue;
    Table table = *schema.find(now.name);
    for (Column& column : table.columns) {
      const auto same = now.find_column(column.name);
      if (same && !has_word(*texts, fold_case(column.name))) column = now.columns[*same];
    }
    schema.put(std::move(table));
  }
}

}  // namespace rowcast
