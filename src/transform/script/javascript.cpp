#include "rowcast/transform/javascript.h"

#include <fmt/format.h>

#include <array>

#include "lazy_map.h"
#include "rowcast/base/log.h"
#include "rowcast/binlog/position.h"
#include "rowcast/charset/charset.h"
#include "source_text.h"
#include "values.h"

namespace rowcast {
namespace js {
namespace {

constexpr std::string_view kPrelude =
#include "prelude.js.inc"
    ;

// The properties of a hook's first argument.
// clang-format off
enum Fact : std::size_t {
  kDatabase, kTable, kType, kPosition, kTimestamp, kXid, kServerId, kThreadId, kQuery,
  kData, kOldData, kExtraAttributes, kTopic, kPartitionString, kSuppressed,
};
constexpr std::string_view kFactNames[] = {
  "database", "table", "type", "position", "timestamp", "xid", "server_id", "thread_id", "query",
  "data", "old_data", "extra_attributes", "kafka_topic", "partition_string", "suppressed",
};
// clang-format on

void check_encoding(const std::string& file_name, std::string_view source) {
  for (std::size_t number = 1; !source.empty(); ++number) {
    const std::string_view line = source.substr(0, source.find('\n'));
    if (Charset::utf8mb4().to_utf8(line) != line) {
      throw Error(
          "Cannot load the script {}: line {} is not UTF-8; it may be ISO 8859-1. Save the file as UTF-8.",
          file_name, number);
    }
    source.remove_prefix(std::min(line.size() + 1, source.size()));
  }
}

// One of the two images of the row at hand.
class RowImage final : public MapSource {
 public:
  RowImage(Values& values, const RowMap& row, ScriptView& view, Fact fact)
      : values_(values), row_(row), view_(view), is_old_(fact == kOldData) {}

  bool has(std::size_t column) override {
    return (is_old_ ? view_.in_old_data(row_, column) : ScriptView::in_data(row_, column)) != nullptr;
  }

  Value load(std::size_t column) override {
    const Cell& cell = is_old_ ? row_.before[column] : data_cell(row_, column);
    return view_.is_null(column, cell) ? Value(nullptr, JS_NULL)
                                       : values_.load(row_.plan->columns[column], cell);
  }

 private:
  Values& values_;
  const RowMap& row_;
  ScriptView& view_;
  bool is_old_;
};

// The maps serve for row after row, until the script keeps one of them.
class Javascript final : public Script, private MapSource, public std::enable_shared_from_this<Javascript> {
 public:
  Javascript(std::string_view source, const ScriptConfig& config)
      : config_(config), engine_(config.file_name, std::max(config.memory_limit, kLeastMemory)) {
    JS_SetRuntimeOpaque(engine_.runtime(), this);
    try {
      engine_.begin_run();
      load_prelude();
      engine_.evaluate(with_standard_syntax(source), config.file_name);
      row_hook_ = hook_named("process_row");
      ddl_hook_ = hook_named("process_ddl");
    } catch (const Thrown&) {
      throw Error("Cannot load the script {}.", engine_.take_failure());
    }
    if (JS_IsNull(row_hook_.get()) != 0 && JS_IsNull(ddl_hook_.get()) != 0) {
      throw Error(
          "The script {} defines neither process_row nor process_ddl. Define one, or leave out javascript.",
          config.file_name);
    }
  }

  std::unique_ptr<TableScript> compile(std::shared_ptr<const Plan> plan) override {
    return reported([&] { return std::make_unique<ForTable>(shared_from_this(), std::move(plan)); });
  }

  const ScriptResult& process(const ScriptNotice& notice) override {
    const bool has_own_hook = notice.type == kDdlType && JS_IsNull(ddl_hook_.get()) == 0;
    const Subject subject{notice.table, notice.type, notice.envelope, &notice.facts};
    return run(has_own_hook ? ddl_hook_ : row_hook_, subject);
  }

 private:
  static constexpr std::size_t kLeastMemory = std::size_t{16} << 20;

  struct Subject {
    const TableName& table;
    std::string_view type;
    const Envelope& envelope;
    const std::string* more_facts = nullptr;  // Only a notice has them.
  };

  class ForTable final : public TableScript {
   public:
    ForTable(std::shared_ptr<Javascript> script, std::shared_ptr<const Plan> plan)
        : script_(std::move(script)),
          plan_(std::move(plan)),
          view_(*plan_, script_->config_.zero_dates_are_null) {
      std::vector<std::string_view> names;
      for (const Column& column : plan_->table->columns) names.emplace_back(column.name);
      names_ = std::make_shared<const Names>(script_->engine_, names);
    }

    const ScriptResult& process(const RowMap& row) override {
      constexpr std::string_view kTypes[] = {"insert", "update", "delete"};
      const std::string_view type = row.snapshot == SnapshotMark::kNone
                                        ? kTypes[static_cast<std::size_t>(row.kind)]
                                        : "bootstrap-insert";
      RowImage data(script_->values_, row, view_, kData);
      RowImage old_data(script_->values_, row, view_, kOldData);
      script_->map(kData).attach(names_, data);
      script_->map(kOldData).attach(names_, old_data);
      script_->images_ = {&data, &old_data};
      return script_->run(script_->row_hook_, {plan_->table->name, type, *row.envelope});
    }

   private:
    std::shared_ptr<Javascript> script_;
    std::shared_ptr<const Plan> plan_;
    ScriptView view_;
    std::shared_ptr<const Names> names_;
  };

  template <Value (Javascript::*kMethod)(JSValue*)>
  static JSValue native(JSContext* context, JSValue /*object*/, int /*count*/, JSValue* arguments) {
    auto& script = *static_cast<Javascript*>(JS_GetRuntimeOpaque(JS_GetRuntime(context)));
    return Engine::guarded(context, JS_EXCEPTION, [&] { return (script.*kMethod)(arguments).release(); });
  }

  Value write_log(JSValue* arguments) {
    log::write(static_cast<log::Level>(JS_VALUE_GET_INT(arguments[0])), engine_.text_of(arguments[1]));
    return {};
  }
  Value note_throw(JSValue* arguments) {
    engine_.note_throw(JS_VALUE_GET_INT(arguments[0]));
    return {};
  }
  Value digits_of(JSValue* arguments) {
    const std::optional<std::string> digits = values_.digits_of(arguments[0]);
    return digits ? engine_.string(*digits) : Value();
  }
  Value number_of(JSValue* arguments) { return values_.number(engine_.text_of(arguments[0])); }

  void load_prelude() {
    LazyMap::declare_class(engine_);
    LongNumbers::declare_class(engine_);
    const Value natives = engine_.own(JS_NewObject(engine_.context()));
    engine_.set_function(natives, "writeLog", native<&Javascript::write_log>, 2);
    engine_.set_function(natives, "noteThrow", native<&Javascript::note_throw>, 1);
    engine_.set_function(natives, "digitsOf", native<&Javascript::digits_of>, 1);
    engine_.set_function(natives, "numberOf", native<&Javascript::number_of>, 1);
    JSValue argument = natives.get();
    const Value exports = engine_.call(engine_.evaluate(std::string(kPrelude), "prelude"), {&argument, 1});
    values_.use_prelude(exports);
    row_prototype_ = engine_.property(exports, "rowPrototype");
    map_prototype_ = engine_.property(exports, "mapPrototype");
    state_ = engine_.property(exports, "state");
    add_facts_ = engine_.property(exports, "addFacts");
    replace_entries_ = engine_.property(exports, "replaceEntries");
    LazyMap::add_methods(engine_, map_prototype_);
    fact_names_ = std::make_shared<const Names>(engine_, kFactNames);
    row_ = LazyMap::create(engine_, row_prototype_);
    for (Value& each : maps_) each = LazyMap::create(engine_, map_prototype_);
  }

  // A hook that is a constant is no property of the global object.
  Value hook_named(std::string_view name) {
    return engine_.evaluate(fmt::format("typeof {0} === 'function' ? {0} : null", name), "prelude");
  }

  LazyMap& map(Fact fact) { return *LazyMap::in(maps_[fact - kData].get()); }

  bool has(std::size_t /*fact*/) override { return true; }

  Value load(std::size_t fact) override {
    const Envelope& envelope = subject_->envelope;
    const bool is_row = subject_->more_facts == nullptr;
    const bool has_origin = !envelope.is_snapshot && subject_->type != kDdlType;
    const auto number = [&](bool is_known, std::optional<std::uint64_t> value) {
      return engine_.own(is_known && value ? JS_NewFloat64(engine_.context(), static_cast<double>(*value))
                                           : JS_NULL);
    };
    switch (fact) {
      case kData:
      case kOldData:
      case kExtraAttributes:
        return engine_.own(maps_[fact - kData].copy());
      case kDatabase:
        return engine_.string(subject_->table.database);
      case kTable:
        return subject_->table.table.empty() ? engine_.own(JS_NULL) : engine_.string(subject_->table.table);
      case kType:
        return engine_.string(subject_->type);
      case kPosition:
        if (envelope.is_snapshot) break;
        return engine_.string(envelope.gtid != nullptr
                                  ? envelope.gtid->text()
                                  : fmt::format("{}:{}", envelope.file, envelope.offset));
      case kTimestamp:
        return number(true, envelope.timestamp);
      case kXid:
        return number(is_row, envelope.xid);
      case kServerId:
        return number(has_origin, envelope.server_id);
      case kThreadId:
        return number(has_origin, envelope.thread_id);
      case kQuery:
        if (is_row && envelope.query) return engine_.string(Charset::utf8mb4().to_utf8(*envelope.query));
        break;
      default:
        break;
    }
    return engine_.own(JS_NULL);
  }

  template <typename Work>
  std::invoke_result_t<Work> reported(const Work& work) {
    try {
      engine_.begin_run();
      return work();
    } catch (const Thrown&) {
      throw Undeliverable(
          "The script has failed at {}. Mend it and start rowcast again: it goes on with that change.",
          engine_.take_failure());
    }
  }

  const ScriptResult& run(const Value& hook, const Subject& subject) {
    subject_ = &subject;
    values_.begin_row();
    try {
      reported([&] {
        call(hook);
        take_result();
        recycle(row_, row_prototype_);
        for (Value& each : maps_) recycle(each, map_prototype_);
      });
    } catch (...) {
      // No map may go on referring to the row.
      LazyMap::in(row_.get())->clear(engine_.runtime());
      for (const Value& each : maps_) LazyMap::in(each.get())->clear(engine_.runtime());
      throw;
    }
    return result_;
  }

  void call(const Value& hook) {
    LazyMap::in(row_.get())->attach(fact_names_, *this);
    if (JS_IsNull(hook.get()) != 0) return;
    if (subject_->more_facts != nullptr) {
      const Value facts = engine_.string(*subject_->more_facts);
      std::array arguments{row_.get(), facts.get()};
      engine_.call(add_facts_, arguments);
    }
    std::array arguments{row_.get(), state_.get()};
    const Value returned = engine_.call(hook, arguments);
    // The message would leave before the hook had done its work, and its errors would go unseen.
    if (JS_IsObject(returned.get()) != 0 &&
        static_cast<int>(JS_PromiseState(engine_.context(), returned.get())) >= 0) {
      JS_ThrowTypeError(engine_.context(), "a hook cannot be async");
      throw Thrown();
    }
  }

  void take_result() {
    result_.is_suppressed = result_.replaces_query = false;
    result_.query = std::nullopt;
    result_.redirection = {};
    const LazyMap& row = *LazyMap::in(row_.get());
    // The script's own conversions may run here, and may add entries.
    for (std::size_t i = 0; i < row.entries().size(); ++i) {
      const LazyMap::Entry entry = row.entries()[i];
      if (!is_as_loaded(entry)) take_fact(entry.index, held(entry.value));
    }
    if (result_.is_suppressed) return;
    take_edits(kData, result_.data);
    take_edits(kOldData, result_.old_data);
    take_additions(map(kExtraAttributes), result_.extra_attributes);
  }

  [[nodiscard]] Value held(JSValue value) const {
    return engine_.own(is_missing(value) ? JS_NULL : JS_DupValue(engine_.context(), value));
  }

  [[nodiscard]] bool is_as_loaded(const LazyMap::Entry& entry) const {
    return entry.is_due || (!is_missing(entry.loaded) && !is_missing(entry.value) &&
                            JS_SameValue(engine_.context(), entry.loaded, entry.value) != 0);
  }

  void take_fact(std::size_t fact, const Value& value) {
    const auto text = [&] {
      const bool is_null = JS_IsNull(value.get()) != 0 || JS_IsUndefined(value.get()) != 0;
      return is_null ? std::nullopt : std::optional(engine_.text_of(value.get()));
    };
    if (fact == kSuppressed) result_.is_suppressed = JS_ToBool(engine_.context(), value.get()) > 0;
    if (fact == kTopic) result_.redirection.topic = text();
    if (fact == kPartitionString) result_.redirection.partition_string = text();
    if (fact == kQuery) result_.query = text();
    result_.replaces_query |= fact == kQuery;
    if (fact < kData || fact > kExtraAttributes) return;
    std::array arguments{maps_[fact - kData].get(), value.get()};
    engine_.call(replace_entries_, arguments);
  }

  void take_edits(Fact fact, MapEdits& taken) {
    const LazyMap& image = map(fact);
    taken.edits.clear();
    for (std::size_t i = 0; i < image.entries().size(); ++i) {
      const LazyMap::Entry entry = image.entries()[i];
      const bool is_same = is_as_loaded(entry);
      // A list may have changed within.
      if (is_same && (entry.is_due || JS_IsArray(engine_.context(), entry.value) <= 0)) continue;
      MapEdits::Edit edit{entry.index};
      if (!is_missing(entry.value)) edit.value = values_.stored(held(entry.value).get());
      if (!is_same || edit.value->text != values_.stored(images_[fact - kData]->load(entry.index).get()).text)
        taken.edits.push_back(std::move(edit));
    }
    std::ranges::sort(taken.edits, {}, &MapEdits::Edit::column);
    take_additions(image, taken.added);
  }

  void take_additions(const LazyMap& source, std::vector<ScriptMember>& members) {
    members.clear();
    for (std::size_t i = 0; i < source.additions().size(); ++i) {
      const LazyMap::Addition addition = source.additions()[i];
      const Value name = engine_.own(JS_AtomToString(engine_.context(), addition.name));
      members.push_back({engine_.text_of(name.get()), values_.stored(held(addition.value).get())});
    }
  }

  void recycle(Value& object, const Value& prototype) {
    LazyMap& lazy = *LazyMap::in(object.get());
    if (!object.is_shared()) return lazy.clear(engine_.runtime());
    lazy.detach();
    object = LazyMap::create(engine_, prototype);
  }

  ScriptConfig config_;
  LongNumbers long_numbers_;
  Engine engine_;
  Values values_{engine_, long_numbers_};
  Value row_prototype_;
  Value map_prototype_;
  Value state_;
  Value add_facts_;
  Value replace_entries_;
  Value row_hook_;
  Value ddl_hook_;
  std::shared_ptr<const Names> fact_names_;
  Value row_;
  std::array<Value, 3> maps_;  // They stand as their facts do.

  const Subject* subject_ = nullptr;
  std::array<MapSource*, 2> images_{};
  ScriptResult result_;
};

}  // namespace
}  // namespace js

std::shared_ptr<Script> load_javascript(std::string_view source, const ScriptConfig& config) {
  js::check_encoding(config.file_name, source);
  return std::make_shared<js::Javascript>(source, config);
}

}  // namespace rowcast
