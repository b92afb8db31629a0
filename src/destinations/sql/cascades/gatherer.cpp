#include "gatherer.h"

namespace rowcast::sql {

CascadeGatherer::CascadeGatherer(const Setup& setup)
    : setup_(setup),
      descent_{setup.copy,
               setup.config,
               setup.spellings,
               setup.damaged,
               &setup.held,
               [this](const CopiedKey& key, const KeyEffects& changes) {
                 changed_.insert(key.source().name);
                 setup_.late_rows.note(key, changes, last_version_);
               }},
      journal_(setup.copy, setup.config.client_id),
      overtaking_(setup.copy, setup.config, setup.collator) {}

void CascadeGatherer::take(const std::shared_ptr<const CascadeGraph>& graph,
                           const std::shared_ptr<const Plan>& plan, std::span<const RowMap> rows,
                           Moment first) {
  const ParentRows parents(setup_.copy, setup_.config, *graph, plan);
  std::vector<std::vector<CascadeStart>> starts;
  for (const RowMap& row : rows) starts.push_back(parents.starts_of(row));
  weigh(starts);
  bool has_lookups = false;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (starts[i].empty()) continue;
    const RowMap& row = rows[i];
    const Moment moment{first.version + i * kVersionStep, first.microseconds};
    if (!can_join(*graph, row.kind, starts[i], moment)) flush();
    Root& root = root_of(graph);
    kind_ = row.kind;
    for (const CascadeStart& start : starts[i]) plan_for(root, start);
    if (journal_.is_finished(moment.version)) {
      pass_over(root);
      continue;
    }
    last_version_ = moment.version;
    latest_ = moment;
    for (CascadeStart& start : starts[i]) {
      has_lookups |= start.needs_lookup;
      if (start.needs_lookup) add_lookup(root, *start.link, row, parents.effect_of(row).value());
      if (!start.old_key) continue;
      Gathered& gathered = root.links[start.link];
      for (std::string& weight : weights_of(start)) gathered.weights.insert(std::move(weight));
      gathered.changes.add(std::move(*start.old_key), std::move(start.effect));
      ++keys_;
    }
  }
  // A lookup needs the parent's row as it was, and a foreign key of the copy's own needs the children gone.
  const CascadeTable& parent = graph->tables.front();
  const auto target = parent.is_copied ? setup_.copy.find(parent.definition->name) : nullptr;
  if (has_lookups || (target && target->has_constraints)) flush();
}

void CascadeGatherer::weigh(std::span<const std::vector<CascadeStart>> rows) {
  std::map<const CopiedKey*, std::vector<KeyTexts>> keys;
  for (const std::vector<CascadeStart>& starts : rows) {
    for (const CascadeStart& start : starts) {
      if (start.old_key) keys[start.key].push_back(*start.old_key);
      if (start.new_key) keys[start.key].push_back(*start.new_key);
    }
  }
  for (const auto& [key, values] : keys) setup_.collator.prepare(*key, values);
}

std::vector<std::string> CascadeGatherer::weights_of(const CascadeStart& start) {
  std::vector<std::string> weights;
  if (start.old_key) weights.push_back(setup_.collator.weight(*start.key, *start.old_key));
  if (start.new_key) weights.push_back(setup_.collator.weight(*start.key, *start.new_key));
  return weights;
}

// Updates that pass a key on from one to the next must not meet in one statement, nor be run again together.
bool CascadeGatherer::can_join(const CascadeGraph& graph, RowKind kind, std::span<const CascadeStart> starts,
                               Moment moment) {
  constexpr std::size_t kMostKeys = 25'000;
  if (roots_.empty()) return true;
  if (kind != kind_ || keys_ >= kMostKeys) return false;
  if (setup_.config.keep != Keep::kCurrent && moment.microseconds != latest_.microseconds) return false;
  if (kind == RowKind::kDelete) {
    return &graph == last_graph_ ||
           std::ranges::none_of(roots_, [](const Root& root) { return root.reach.is_entangled(); });
  }
  if (&graph != last_graph_ || !roots_.front().lookups.empty()) return false;
  return std::ranges::none_of(starts, [&](const CascadeStart& start) {
    const Overtaking::Keys& gathered = roots_.front().links[start.link].weights;
    return start.needs_lookup || std::ranges::any_of(weights_of(start), [&](const std::string& weight) {
             return gathered.contains(weight);
           });
  });
}

CascadeGatherer::Root& CascadeGatherer::root_of(const std::shared_ptr<const CascadeGraph>& graph) {
  last_graph_ = graph.get();
  const auto found = std::ranges::find(roots_, graph, &Root::graph);
  if (found != roots_.end()) return *found;
  return roots_.emplace_back(
      Root{graph, Reach(setup_.copy, setup_.config, setup_.damaged, setup_.held, *graph)});
}

void CascadeGatherer::plan_for(Root& root, const CascadeStart& start) {
  root.reach.add(*start.link, start.effect, start.needs_lookup ? Reach::Start::kCopy : Reach::Start::kEvent);
  for (; root.hops_known < root.reach.hops().size(); ++root.hops_known) {
    const Hop& hop = root.reach.hops()[root.hops_known];
    overtaking_.add(hop, root.links[start.link].weights);
    // A table that an earlier release has made, or that is still being filled, has no index yet.
    if (indexed_.insert(hop.child->definition->name).second)
      setup_.copy.request_indexes(*hop.child->definition);
  }
}

// In a log, the replay has put back rows whose values a finished cascade had changed.
void CascadeGatherer::pass_over(const Root& root) {
  for (const Hop& hop : root.reach.hops()) {
    const TableName& name = hop.child->definition->name;
    const auto target = hop.deletes ? nullptr : setup_.copy.find(name);
    if (target && target->shape.row_key().empty()) setup_.damaged.add(name, Damage::kWrongValues);
  }
}

std::optional<CopiedKey> CascadeGatherer::row_key_of(const CascadeGraph& graph) const {
  const CascadeTable& root = graph.tables.front();
  return CopiedKey::find(setup_.copy, setup_.config, root, root.definition->row_key());
}

void CascadeGatherer::add_lookup(Root& root, const CascadeLink& link, const RowMap& row, Effect effect) {
  const auto row_key = row_key_of(*root.graph);
  const auto places = row_key ? row_key->places_in(*row.plan) : std::nullopt;
  if (auto key = places ? row_key->in_image(*row.plan, *places, row.before) : std::nullopt) {
    root.lookups[&link].add(std::move(*key), std::move(effect));
    ++keys_;
  }
}

void CascadeGatherer::make_way_for(const Plan& plan, std::span<const RowMap> rows, Moment last) {
  if (!reaches(plan.table->name)) return;
  // A replay takes a version that outlasts a crash as proof that all before it has reached its table.
  const bool marks_progress = setup_.copy.session().kind().needs_row_versions;
  const bool keeps_order =
      kind_ != RowKind::kDelete ||
      (setup_.config.keep != Keep::kCurrent &&
       (marks_progress || last.microseconds != latest_.microseconds)) ||
      std::ranges::any_of(roots_, [](const Root& root) { return root.reach.is_entangled(); });
  if (keeps_order || !overtaking_.allows(plan, rows)) return flush();
  latest_ = last;
}

void CascadeGatherer::flush() {
  if (roots_.empty()) return;
  if (keys_ > 0) {
    const Moment moment{journal_.begin(latest_.version), latest_.microseconds};
    for (Root& root : roots_) {
      Descent descent(descent_, *root.graph, moment);
      for (const auto& [link, rows] : root.lookups)
        descent.look_up(row_key_of(*root.graph).value(), rows, *link);
      for (auto& [link, gathered] : root.links) descent.change(*link, std::move(gathered.changes));
    }
    journal_.finish(last_version_);
  }
  discard();
}

void CascadeGatherer::carry_out(HeldCascades::Held cascade, std::uint64_t version) {
  Descent::Setup setup = descent_;
  setup.held = nullptr;
  setup.on_change = [](const CopiedKey&, const KeyEffects&) {};
  Descent(setup, cascade.graph, {version, cascade.microseconds})
      .change(cascade.link, std::move(cascade.changes));
}

void CascadeGatherer::discard() {
  overtaking_.clear();
  roots_.clear();
  keys_ = 0;
}

}  // namespace rowcast::sql
