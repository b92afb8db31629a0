#pragma once
#include "damaged_tables.h"
#include "effect.h"
#include "key_conditions.h"
#include "rowcast/destinations/sql/set_changes.h"

namespace rowcast::sql {

// What happens to the rows that have some keys. The two lists go side by side.
struct KeyEffects {
  std::vector<KeyTexts> keys;
  std::vector<Effect> effects;

  void add(KeyTexts key, Effect effect) {
    keys.push_back(std::move(key));
    effects.push_back(std::move(effect));
  }
};

// Returns what the effect makes of those values of a foreign key, or nothing if one becomes NULL.
std::optional<KeyTexts> key_after(const Effect& effect, const CopiedKey& key, KeyTexts values);

class HeldCascades;

// Carries a cascade out in the copy, as far as the copy knows the rows. It reads the keys of a middle table,
// and changes the deepest rows first, so a cascade that was cut off can be run again.
class Descent {
 public:
  struct Setup {
    Copy& copy;
    const CopyConfig& config;
    Spellings& spellings;
    DamagedTables& damaged;
    HeldCascades* held;  // It is null for the cascades that it releases.
    // It hears of the keys of each foreign key through which rows change.
    std::function<void(const CopiedKey&, const KeyEffects&)> on_change;
  };

  // All of it must outlive the descent.
  Descent(const Setup& setup, const CascadeGraph& graph, Moment moment)
      : setup_(setup), graph_(graph), moment_(moment) {}

  // Changes the child's rows that have those foreign keys. No key may be the new value of another.
  void change(const CascadeLink& link, KeyEffects changes);
  // For rows of the first table whose event lacks the columns that the link refers to. The copy must still
  // have them, under those values of `row_key`. All have the same effect.
  void look_up(const CopiedKey& row_key, const KeyEffects& rows, const CascadeLink& link);

 private:
  // The rows that one statement changes.
  struct Part {
    std::string condition;
    std::vector<Assignment> assignments;
    std::vector<const Effect*> effects;
    std::string effect_index = "0";  // This expression chooses a row's effect.
  };
  struct Choice {
    const KeyMatch* match;
    std::string literal;
    const Effect* effect;
  };

  std::vector<Assignment> assignments_of(const CopiedKey& key, const CascadeLink& link, const Effect& effect);
  std::vector<Part> parts_of(const CopiedKey& key, const CascadeLink& link, const KeyEffects& changes);
  static void add_choices(const CopiedKey& key, const Column& column, std::span<const Choice> choices,
                          std::vector<Part>& parts);
  [[nodiscard]] bool may_collide(const CopiedKey& key, const KeyEffects& changes);
  void clear_way(const CopiedKey& key, const Part& part);
  void descend(const CascadeTable& table, const Part& part, const CascadeLink& link);

  const Setup& setup_;
  const CascadeGraph& graph_;
  Moment moment_;
  std::size_t depth_ = 0;
  // These keys are being followed further up, so rows that refer to each other end the descent.
  std::map<const CascadeLink*, std::set<KeyTexts>> open_keys_;
};

}  // namespace rowcast::sql
