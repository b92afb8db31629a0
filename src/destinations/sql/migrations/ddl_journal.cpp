#include "ddl_journal.h"

#include "../tables/packed_record.h"
#include "rowcast/base/log.h"
#include "rowcast/io/failpoint.h"
#include "rowcast/row/value_text.h"
#include "rowcast/schema/details.h"
#include "rowcast/schema/table_name_json.h"

namespace rowcast::sql {

// These keys are stored in copies.
void to_json(nlohmann::json& stored, const DdlStep& step) {
  stored = {{"text", step.text},   {"place", step.target_name}, {"before", step.before},
            {"after", step.after}, {"probe", step.probe},       {"wanted", step.need == StepNeed::kWanted}};
}

void from_json(const nlohmann::json& stored, DdlStep& step) {
  stored.at("text").get_to(step.text);
  stored.at("place").get_to(step.target_name);
  stored.at("before").get_to(step.before);
  stored.at("after").get_to(step.after);
  step.probe = stored.value("probe", "");
  step.need = stored.value("wanted", false) ? StepNeed::kWanted : StepNeed::kRequired;
}

DdlJournal::DdlJournal(TargetSession& session, MetadataTable& metadata, const CopyConfig& config)
    : session_(session), metadata_(metadata), name_("ddl:" + config.client_id) {
  const std::string stored = config.is_verifier ? "" : metadata.read(name_);
  if (stored.empty()) return;
  const auto journal = unpacked_record(stored);
  if (journal.at("format") > 1)
    throw Error(
        "The target has an unfinished schema change of a newer version of rowcast. Run that version.");
  journal.at("done").get_to(done_);
  journal.at("steps").get_to(steps_);
  if (steps_.empty()) return;
  if (fingerprint(steps_.front()) != journal.at("before_step")) steps_.pop_front();
  finish();
}

bool DdlJournal::has_done(const std::string& id) {
  const auto found = done_.find(id);
  if (found == done_.end()) return false;
  passed_.insert(id);
  resnapshot_requests_ = found->second;
  return true;
}

void DdlJournal::run(const std::string& id, std::vector<DdlStep> steps) {
  if (steps.empty()) return;
  steps_.assign(std::make_move_iterator(steps.begin()), std::make_move_iterator(steps.end()));
  if (session_.kind().ddl_commits && !id.empty()) {
    done_[id] = resnapshot_requests_;
    passed_.insert(id);
  }
  finish();
}

void DdlJournal::finish() {
  for (; !steps_.empty(); steps_.pop_front()) {
    save();
    run_step(steps_.front());
    failpoint("sql-ddl-step");
  }
  save();
}

void DdlJournal::run_step(const DdlStep& step) {
  try {
    for (const std::string& text : step.before) session_.run_beside({text, step.target_name});
    session_.run_beside({step.text, step.target_name});
    session_.run_beside({step.after, step.target_name});
  } catch (const TargetLost&) {
    throw;
  } catch (const Error& refusal) {
    if (step.need == StepNeed::kRequired) throw;
    log::warn("The copy goes on without \"{:.200}\": {}", step.text, refusal.what());
  }
}

void DdlJournal::save() {
  if (!session_.kind().ddl_commits) return;
  const nlohmann::json journal = {{"format", 1},
                                  {"done", done_},
                                  {"steps", steps_},
                                  {"before_step", steps_.empty() ? "" : fingerprint(steps_.front())}};
  session_.run_beside(metadata_.upsert(name_, packed_record(journal)));
}

std::vector<TargetStatement> DdlJournal::settle() {
  if (done_.empty() || passed_.size() < done_.size()) return {};
  done_.clear();
  passed_.clear();
  return {metadata_.upsert(name_, "")};
}

// It leaves out what the describing of an earlier version did not know, and what no step changes alone.
std::string DdlJournal::fingerprint(const DdlStep& step) {
  if (!step.probe.empty()) return session_.idle().query(step.probe).at(0).at(0).value_or("");
  const std::optional<TargetTable> table = session_.idle().describe(step.target_name);
  return table ? serialize(without_details(table->shape)) : "";
}

}  // namespace rowcast::sql
