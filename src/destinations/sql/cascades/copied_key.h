#pragma once
#include <functional>
#include <span>

#include "rowcast/chunk/cascade_graph.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// The values of a key, as the copy keeps them. None is NULL, since such a key refers to nothing.
using KeyTexts = std::vector<std::string>;

struct KeyColumn {
  const Column* source;
  const Column* target;
  Value::Kind kind;
  bool is_hashed;
};

// Some columns of a table, as the copy has them now. It borrows the copy and its configuration.
class CopiedKey {
 public:
  struct Found {
    KeyTexts key;
    std::size_t tag = 0;
  };

  // Returns nothing if the copy lacks the table or one of those columns.
  static std::optional<CopiedKey> find(Copy& copy, const CopyConfig& config, const CascadeTable& table,
                                       std::span<const std::size_t> columns);

  [[nodiscard]] const Table& source() const { return *source_; }
  [[nodiscard]] const TargetTable& target() const { return *target_; }
  [[nodiscard]] const std::vector<KeyColumn>& columns() const { return columns_; }
  [[nodiscard]] const Dialect& dialect() const { return copy_->session().dialect(); }
  // Returns the key that has only that one of its columns.
  [[nodiscard]] CopiedKey only(std::size_t index) const;

  // Returns what the copy would keep in that column for a cell of any table, or nothing for NULL.
  [[nodiscard]] std::optional<std::string> text_of(std::size_t index, const ColumnPlan& plan,
                                                   const Cell& cell) const;
  // Returns the key in an image, whose plan has its columns at `places`, or nothing if a value is missing.
  [[nodiscard]] std::optional<KeyTexts> in_image(const Plan& plan, std::span<const std::size_t> places,
                                                 std::span<const Cell> image,
                                                 std::span<const Cell> fallback = {}) const;
  // Returns where a plan of the same table has the columns, or nothing if it lacks one.
  [[nodiscard]] std::optional<std::vector<std::size_t>> places_in(const Plan& plan) const;

  [[nodiscard]] std::string literal(std::size_t index, std::string_view text) const;
  // Returns the expression by which statements compare and order that column.
  [[nodiscard]] std::string compared_name(std::size_t index) const;

  // Whether the values of the parent's columns, as the copy keeps them, give those of this foreign key.
  [[nodiscard]] bool follows_from(const CopiedKey& parent) const;
  [[nodiscard]] KeyTexts translate(const CopiedKey& parent, KeyTexts key) const;

  // Passes on the keys of the current rows that meet a condition, in pages of bounded size. A key may come
  // several times. `tag` is an expression for a number that comes with each.
  void read(const std::string& condition, const std::string& tag,
            const std::function<void(std::vector<Found>&)>& visit) const;

 private:
  CopiedKey(Copy& copy, const CopyConfig& config) : copy_(&copy), config_(&config) {}

  [[nodiscard]] std::vector<Found> select(const std::string& condition, const std::string& tag,
                                          const std::string& order) const;

  Copy* copy_;
  const CopyConfig* config_;
  std::shared_ptr<const Table> source_;
  std::shared_ptr<const TargetTable> target_;
  std::vector<KeyColumn> columns_;
};

}  // namespace rowcast::sql
