#pragma once
#include "copied_key.h"
#include "damaged_tables.h"
#include "effect.h"
#include "held_cascades.h"

namespace rowcast::sql {

// A foreign key through which a cascade changes rows of the copy.
struct Hop {
  const CascadeTable* parent;
  const CascadeLink* link;
  const CascadeTable* child;
  bool is_first;  // Its keys come from the binlog, and not from the copy.
  bool deletes;
};

// Works out where a cascade can lead, from the definitions alone. Where the copy cannot tell which rows it
// changes or what becomes of them, it has the table refilled. It borrows all that it is given.
class Reach {
 public:
  // Says where the keys of the first link come from.
  enum class Start { kEvent, kCopy };

  Reach(Copy& copy, const CopyConfig& config, DamagedTables& damaged, const HeldCascades& held,
        const CascadeGraph& graph)
      : copy_(copy), config_(config), damaged_(damaged), held_(held), graph_(graph) {}

  // `effect` is that on the link's child. Only its columns count.
  void add(const CascadeLink& link, const Effect& effect, Start start);

  [[nodiscard]] const std::vector<Hop>& hops() const { return hops_; }
  // Whether it sets columns that another foreign key reads, so that the order of cascades matters.
  [[nodiscard]] bool is_entangled() const { return is_entangled_; }

 private:
  // How well the keys that lead into a table are known. Only in the last case is nothing done there.
  enum class Keys { kAll, kSome, kNone };

  Keys keys_from(const CascadeTable& parent, const CascadeLink& link, Keys into_parent);
  void walk(const Hop& hop, const Effect& effect, Keys keys);
  [[nodiscard]] bool shows(const CascadeTable& table, std::size_t column) const;
  [[nodiscard]] bool has_side_effects(const Hop& hop, const Effect& effect) const;
  [[nodiscard]] bool spoils_snapshot(const CascadeTable& table, const Effect& effect) const;
  [[nodiscard]] bool shares_columns(const Hop& hop, const Effect& effect) const;

  Copy& copy_;
  const CopyConfig& config_;
  DamagedTables& damaged_;
  const HeldCascades& held_;
  const CascadeGraph& graph_;
  std::set<std::tuple<const CascadeLink*, std::vector<std::size_t>, bool, Keys, bool>> seen_;
  std::vector<Hop> hops_;
  bool is_entangled_ = false;
};

}  // namespace rowcast::sql
