#include "lazy_map.h"

#include <algorithm>

namespace rowcast::js {
namespace {

JSClassID map_class() {
  static const JSClassID kId = [] {
    JSClassID id = 0;
    return JS_NewClassID(&id);
  }();
  return kId;
}

class Key {
 public:
  Key(JSContext* context, JSValue value) : context_(context), atom_(JS_ValueToAtom(context, value)) {
    if (atom_ == JS_ATOM_NULL) throw Thrown();
  }
  Key(const Key&) = delete;
  Key& operator=(const Key&) = delete;
  ~Key() { JS_FreeAtom(context_, atom_); }

  [[nodiscard]] JSAtom atom() const { return atom_; }

 private:
  JSContext* context_;
  JSAtom atom_;
};

// Calls `method` with the map and the name in the first argument.
template <typename Method>
JSValue with_key(JSContext* context, JSValue object, JSValue name, const Method& method) {
  LazyMap* const map = LazyMap::in(object);
  if (map == nullptr) return JS_ThrowTypeError(context, "this is no map of a row");
  return Engine::guarded(context, JS_EXCEPTION, [&] { return method(*map, Key(context, name).atom()); });
}

JSValue value_or_null(JSContext* context, LazyMap& map, JSAtom name) {
  const JSValue value = map.find(name);
  return is_missing(value) ? JS_NULL : JS_DupValue(context, value);
}

JSValue get_entry(JSContext* context, JSValue object, int /*count*/, JSValue* arguments) {
  return with_key(context, object, arguments[0],
                  [&](LazyMap& map, JSAtom name) { return value_or_null(context, map, name); });
}

JSValue put_entry(JSContext* context, JSValue object, int /*count*/, JSValue* arguments) {
  return with_key(context, object, arguments[0], [&](LazyMap& map, JSAtom name) {
    const JSValue old = value_or_null(context, map, name);
    map.set(name, arguments[1]);
    return old;
  });
}

JSValue remove_entry(JSContext* context, JSValue object, int /*count*/, JSValue* arguments) {
  return with_key(context, object, arguments[0], [&](LazyMap& map, JSAtom name) {
    const JSValue old = value_or_null(context, map, name);
    map.erase(name);
    return old;
  });
}

JSValue has_entry(JSContext* context, JSValue object, int /*count*/, JSValue* arguments) {
  return with_key(context, object, arguments[0],
                  [&](LazyMap& map, JSAtom name) { return map.has(name) ? JS_TRUE : JS_FALSE; });
}

}  // namespace

Names::Names(const Engine& engine, std::span<const std::string_view> names) : runtime_(engine.runtime()) {
  for (const std::string_view name : names) {
    const Key key(engine.context(), engine.string(name).get());
    indexes_.emplace(key.atom(), atoms_.size());
    atoms_.push_back(JS_DupAtom(engine.context(), key.atom()));
  }
}

Names::~Names() {
  for (const JSAtom atom : atoms_) JS_FreeAtomRT(runtime_, atom);
}

// The engine calls these for a property of the object. They give -1 for an exception.
struct LazyMap::Hooks {
  static int describe(JSContext* context, JSPropertyDescriptor* descriptor, JSValue object, JSAtom name) {
    return Engine::guarded(context, -1, [&] {
      if (descriptor == nullptr) return static_cast<int>(in(object)->has(name));
      const JSValue value = in(object)->find(name);
      if (is_missing(value)) return 0;
      *descriptor = {JS_PROP_C_W_E, JS_DupValue(context, value), JS_UNDEFINED, JS_UNDEFINED};
      return 1;
    });
  }

  static int list(JSContext* context, JSPropertyEnum** table, std::uint32_t* size, JSValue object) {
    return Engine::guarded(context, -1, [&] {
      const std::vector<JSAtom> names = in(object)->names();
      *table = static_cast<JSPropertyEnum*>(js_malloc(context, (names.size() + 1) * sizeof(JSPropertyEnum)));
      if (*table == nullptr) return -1;
      *size = 0;
      for (const JSAtom name : names) (*table)[(*size)++] = {1, JS_DupAtom(context, name)};
      return 0;
    });
  }

  static int erase(JSContext* context, JSValue object, JSAtom name) {
    return Engine::guarded(context, -1, [&] {
      in(object)->erase(name);
      return 1;
    });
  }

  static int assign(JSContext* context, JSValue object, JSAtom name, JSValue value, JSValue /*receiver*/,
                    int /*flags*/) {
    return Engine::guarded(context, -1, [&] {
      in(object)->set(name, value);
      return 1;
    });
  }

  static int define(JSContext* context, JSValue object, JSAtom name, JSValue value, JSValue /*getter*/,
                    JSValue /*setter*/, int flags) {
    if ((flags & JS_PROP_HAS_VALUE) != 0) return assign(context, object, name, value, object, flags);
    JS_ThrowTypeError(context, "a row's map holds only values");
    return -1;
  }

  static void mark(JSRuntime* runtime, JSValue object, JS_MarkFunc* mark_value) {
    const LazyMap* const map = in(object);
    if (map == nullptr) return;
    for (const Entry& entry : map->entries_) {
      JS_MarkValue(runtime, entry.loaded, mark_value);
      JS_MarkValue(runtime, entry.value, mark_value);
    }
    for (const Addition& addition : map->additions_) JS_MarkValue(runtime, addition.value, mark_value);
  }

  static void finalize(JSRuntime* runtime, JSValue object) {
    const std::unique_ptr<LazyMap> map(in(object));
    map->clear(runtime);
  }
};

void LazyMap::declare_class(const Engine& engine) {
  static JSClassExoticMethods methods = {.get_own_property = Hooks::describe,
                                         .get_own_property_names = Hooks::list,
                                         .delete_property = Hooks::erase,
                                         .define_own_property = Hooks::define,
                                         .set_property = Hooks::assign};
  const JSClassDef definition = {"Map", Hooks::finalize, Hooks::mark, nullptr, &methods};
  if (JS_NewClass(engine.runtime(), map_class(), &definition) < 0) throw std::bad_alloc();
}

void LazyMap::add_methods(const Engine& engine, const Value& prototype) {
  engine.set_function(prototype, "get", get_entry, 1);
  engine.set_function(prototype, "put", put_entry, 2);
  engine.set_function(prototype, "remove", remove_entry, 1);
  engine.set_function(prototype, "containsKey", has_entry, 1);
}

Value LazyMap::create(const Engine& engine, const Value& prototype) {
  auto map = std::make_unique<LazyMap>(engine.context());
  Value object = engine.own(JS_NewObjectProtoClass(engine.context(), prototype.get(), map_class()));
  JS_SetOpaque(object.get(), map.release());
  return object;
}

LazyMap* LazyMap::in(JSValue object) { return static_cast<LazyMap*>(JS_GetOpaque(object, map_class())); }

void LazyMap::attach(const std::shared_ptr<const Names>& names, MapSource& source) {
  source_ = &source;
  if (names_ == names) return;
  names_ = names;
  places_.resize(names->size());
}

void LazyMap::clear(JSRuntime* runtime) {
  source_ = nullptr;
  for (const Entry& entry : entries_) {
    places_[entry.index] = 0;
    JS_FreeValueRT(runtime, entry.loaded);
    JS_FreeValueRT(runtime, entry.value);
  }
  entries_.clear();
  for (const Addition& addition : additions_) {
    JS_FreeAtomRT(runtime, addition.name);
    JS_FreeValueRT(runtime, addition.value);
  }
  additions_.clear();
}

void LazyMap::detach() {
  for (std::size_t i = 0; source_ != nullptr && i < places_.size(); ++i) {
    if (Entry* const entry = entry_at(i)) value_of(*entry);
  }
  source_ = nullptr;
}

LazyMap::Entry* LazyMap::entry_of(JSAtom name) {
  const std::size_t index = names_ ? names_->index_of(name) : 0;
  return index < places_.size() ? entry_at(index) : nullptr;
}

LazyMap::Entry* LazyMap::entry_at(std::size_t index) {
  if (places_[index] != 0) return &entries_[places_[index] - 1];
  if (source_ == nullptr || !source_->has(index)) return nullptr;
  entries_.push_back({index});
  places_[index] = static_cast<std::uint32_t>(entries_.size());
  return &entries_.back();
}

JSValue LazyMap::value_of(Entry& entry) {
  if (!entry.is_due) return entry.value;
  const std::size_t index = entry.index;
  Value value = source_->load(index);
  // A script that has patched a built-in function may have added entries meanwhile.
  Entry& loaded = entries_[places_[index] - 1];
  if (loaded.is_due) loaded = {index, value.copy(), value.release(), false};
  return loaded.value;
}

std::vector<LazyMap::Addition>::iterator LazyMap::addition_of(JSAtom name) {
  return std::ranges::find(additions_, name, &Addition::name);
}

JSValue LazyMap::find(JSAtom name) {
  if (Entry* const entry = entry_of(name)) return value_of(*entry);
  const auto addition = addition_of(name);
  return addition == additions_.end() ? JS_UNINITIALIZED : addition->value;
}

bool LazyMap::has(JSAtom name) {
  if (const Entry* const entry = entry_of(name)) return entry->is_due || !is_missing(entry->value);
  return addition_of(name) != additions_.end();
}

void LazyMap::set(JSAtom name, JSValue value) {
  JSValue* place = nullptr;
  if (Entry* const entry = entry_of(name)) {
    entry->is_due = false;
    place = &entry->value;
  } else if (const auto addition = addition_of(name); addition != additions_.end()) {
    place = &addition->value;
  } else {
    place = &additions_.emplace_back(Addition{JS_DupAtom(context_, name), JS_UNDEFINED}).value;
  }
  JS_FreeValue(context_, std::exchange(*place, JS_DupValue(context_, value)));
}

void LazyMap::erase(JSAtom name) {
  if (entry_of(name) != nullptr) return set(name, JS_UNINITIALIZED);
  const auto addition = addition_of(name);
  if (addition == additions_.end()) return;
  const Addition erased = *addition;
  additions_.erase(addition);
  JS_FreeAtom(context_, erased.name);
  JS_FreeValue(context_, erased.value);
}

std::vector<JSAtom> LazyMap::names() {
  std::vector<JSAtom> present;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    if (has(names_->atom(i))) present.push_back(names_->atom(i));
  }
  std::erase_if(present, [&](JSAtom name) { return addition_of(name) != additions_.end(); });
  for (const Addition& addition : additions_) present.push_back(addition.name);
  return present;
}

}  // namespace rowcast::js
