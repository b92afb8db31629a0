#include "refill_records.h"

#include "../tables/packed_record.h"
#include "rowcast/schema/table_name_json.h"

namespace rowcast::sql {

// These keys and names are stored in copies.
NLOHMANN_JSON_SERIALIZE_ENUM(Refill::Kind,
                             {{Refill::Kind::kSweep, "sweep"}, {Refill::Kind::kStaging, "staging"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Vacancy::Kind, {{Vacancy::Kind::kReplaced, "replaced"},
                                             {Vacancy::Kind::kDropped, "dropped"},
                                             {Vacancy::Kind::kRenamed, "renamed"}})

void to_json(nlohmann::json& stored, const Lineage& lineage) {
  stored = {{"earlier", serialize(lineage.earlier)}, {"origins", lineage.origins}};
}

void from_json(const nlohmann::json& stored, Lineage& lineage) {
  lineage.earlier = deserialize_table(stored.at("earlier").get<std::string>());
  stored.at("origins").get_to(lineage.origins);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refill, kind, work_table, lineage, is_filling, client_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vacancy, kind, lineage, name, new_name)

namespace {

constexpr const char* kRefillPrefix = "refill:";
constexpr const char* kVacancyPrefix = "vacancy:";

DdlStep step_of(TargetStatement statement) {
  return {std::move(statement.text), std::move(statement.subject)};
}

}  // namespace

Lineage Lineage::from(const Table* table) {
  if (table == nullptr) return {};
  Lineage lineage{*table};
  for (const Column& column : table->columns) lineage.origins[column.name] = column.name;
  return lineage;
}

void Lineage::follow(const DdlChange& change) {
  const DdlChange so_far = change_to(*change.before);
  origins.clear();
  for (std::size_t i = 0; i < change.origins.size(); ++i) {
    const std::optional<std::size_t> last = change.origins[i];
    if (const auto first = last ? so_far.origins[*last] : std::nullopt)
      origins[change.after->columns[i].name] = so_far.before->columns[*first].name;
  }
}

DdlChange Lineage::change_to(const Table& present) const {
  Table before = earlier.columns.empty() ? present : earlier;
  before.name = present.name;
  DdlChange change{DdlChange::Kind::kTableAlter, present.name, present.name};
  change.origins.resize(present.columns.size());
  for (const auto& [name, origin] : earlier.columns.empty() ? from(&present).origins : origins) {
    if (const auto column = present.find_column_in_any_case(name))
      change.origins[*column] = before.find_column(origin);
  }
  change.before = std::make_shared<const Table>(std::move(before));
  change.after = std::make_shared<const Table>(present);
  return change;
}

const std::map<TableName, Refill>& RefillRecords::all() {
  if (is_loaded_) return refills_;
  refills_.clear();
  for (const auto& [entry, value] : metadata_.read_all(kRefillPrefix)) {
    const auto stored = unpacked_record(value);
    const auto source = stored.at("source").get<TableName>();
    // Daemons of several servers may each have a table of that name, and give it another place here.
    const bool is_placed = stored.value("is_placed", false) || config_.transforms.names().covers(source);
    if (!is_placed || stored.at("client_id") == config_.client_id) refills_[source] = stored.get<Refill>();
  }
  is_loaded_ = true;
  return refills_;
}

const Refill* RefillRecords::of(const TableName& source) {
  const auto found = all().find(source);
  return found == refills_.end() ? nullptr : &found->second;
}

// An entry is named after the work table, so that one statement moves it to another source table.
DdlStep RefillRecords::record(const TableName& source, Refill refill) {
  (void)all();
  nlohmann::json stored = refill;
  stored["source"] = source;
  stored["is_placed"] = config_.transforms.names().covers(source);
  const std::string entry = kRefillPrefix + refill.work_table.table;
  refills_[source] = std::move(refill);
  return step_of(metadata_.upsert(entry, packed_record(stored)));
}

DdlStep RefillRecords::rename(const TableName& source, const TableName& new_name) {
  return of(source) == nullptr ? DdlStep() : record(new_name, std::move(refills_.extract(source).mapped()));
}

DdlStep RefillRecords::erase(const TableName& source) {
  if (of(source) == nullptr) return {};
  return step_of(metadata_.upsert(kRefillPrefix + refills_.extract(source).mapped().work_table.table, ""));
}

std::optional<Vacancy> RefillRecords::vacancy(const std::string& key) {
  const std::string stored = metadata_.read(kVacancyPrefix + key);
  if (stored.empty()) return std::nullopt;
  return unpacked_record(stored).get<Vacancy>();
}

DdlStep RefillRecords::record_vacancy(const std::string& key, const std::optional<Vacancy>& vacancy) {
  if (!vacancy && metadata_.cached(kVacancyPrefix + key).empty()) return {};
  return step_of(metadata_.upsert(kVacancyPrefix + key, vacancy ? packed_record(*vacancy) : ""));
}

}  // namespace rowcast::sql
