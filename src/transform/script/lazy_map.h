#pragma once
#include <unordered_map>
#include <vector>

#include "engine.h"

namespace rowcast::js {

// The names that many maps have in common. It must not outlive its engine.
class Names {
 public:
  Names(const Engine& engine, std::span<const std::string_view> names);
  Names(const Names&) = delete;
  Names& operator=(const Names&) = delete;
  ~Names();

  [[nodiscard]] std::size_t size() const { return atoms_.size(); }
  [[nodiscard]] JSAtom atom(std::size_t index) const { return atoms_[index]; }
  // Returns size() for any other name.
  [[nodiscard]] std::size_t index_of(JSAtom name) const {
    const auto found = indexes_.find(name);
    return found == indexes_.end() ? size() : found->second;
  }

 private:
  JSRuntime* runtime_;
  std::vector<JSAtom> atoms_;
  std::unordered_map<JSAtom, std::size_t> indexes_;
};

// Has values for some of those names.
class MapSource {
 public:
  virtual ~MapSource() = default;

  [[nodiscard]] virtual bool has(std::size_t index) = 0;
  [[nodiscard]] virtual Value load(std::size_t index) = 0;
};

// An object whose properties come from a source only when the script asks for them. It records what the
// script does to them.
class LazyMap {
 public:
  // An entry of the source that the script has touched. JS_UNINITIALIZED stands for no value.
  struct Entry {
    std::size_t index;
    JSValue loaded = JS_UNINITIALIZED;
    JSValue value = JS_UNINITIALIZED;
    bool is_due = true;  // It still has the source's value, which has yet to be loaded.
  };
  struct Addition {
    JSAtom name;
    JSValue value;
  };

  explicit LazyMap(JSContext* context) : context_(context) {}

  static void declare_class(const Engine& engine);
  // Gives a prototype the commonest of Java's methods, which are quicker here than in the prelude.
  static void add_methods(const Engine& engine, const Value& prototype);
  [[nodiscard]] static Value create(const Engine& engine, const Value& prototype);
  // Returns null for any other value.
  [[nodiscard]] static LazyMap* in(JSValue object);

  // The map must be empty. The source must last until clear() or detach().
  void attach(const std::shared_ptr<const Names>& names, MapSource& source);
  void clear(JSRuntime* runtime);
  // Loads all values, for a script that keeps the map.
  void detach();

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] std::span<const Addition> additions() const { return additions_; }

  // The result is borrowed, and is JS_UNINITIALIZED for a name that the map lacks.
  [[nodiscard]] JSValue find(JSAtom name);
  [[nodiscard]] bool has(JSAtom name);
  void set(JSAtom name, JSValue value);
  void erase(JSAtom name);
  [[nodiscard]] std::vector<JSAtom> names();

 private:
  struct Hooks;

  // These return null if the source has no such name.
  Entry* entry_of(JSAtom name);
  Entry* entry_at(std::size_t index);
  JSValue value_of(Entry& entry);
  std::vector<Addition>::iterator addition_of(JSAtom name);

  JSContext* context_;
  std::shared_ptr<const Names> names_;
  MapSource* source_ = nullptr;
  std::vector<std::uint32_t> places_;  // For each name, one more than its entry's place, or 0.
  std::vector<Entry> entries_;
  std::vector<Addition> additions_;
};

[[nodiscard]] inline bool is_missing(JSValue value) { return JS_IsUninitialized(value) != 0; }

}  // namespace rowcast::js
