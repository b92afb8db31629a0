#pragma once
#include <map>
#include <unordered_map>

#include "copied_key.h"
#include "rowcast/mysql/connection.h"

namespace rowcast::sql {

// Whether the source takes some different texts of that column for the same.
bool has_loose_collation(const Column& column);

// Tells which values the source takes for the same, by giving those one weight. The source itself weighs
// text, so every collation is exact. Without a source, only letter case, the accents of Latin letters and
// trailing spaces are known. It throws TargetLost if the source cannot be asked, so that the copy tries
// again.
class Collator {
 public:
  explicit Collator(std::vector<Endpoint> sources) : sources_(std::move(sources)) {}

  // Weighs many texts in few round trips, for the calls of weight() that follow.
  void prepare(const Column& column, std::span<const std::string> texts);
  void prepare(const CopiedKey& key, std::span<const KeyTexts> values);
  [[nodiscard]] std::string weight(const Column& column, const std::string& text);
  [[nodiscard]] std::string weight(const CopiedKey& key, const KeyTexts& value);

 private:
  struct Collation {
    std::string padding;  // This is the weight of a space, if trailing ones do not count.
    std::unordered_map<std::string, std::string> weights;
  };

  [[nodiscard]] bool asks_source(const Column& column) const;
  Collation& collation_of(const Column& column);
  Connection::Row ask(const std::string& list);

  std::vector<Endpoint> sources_;
  std::unique_ptr<Connection> connection_;
  std::map<std::string, Collation> collations_;
};

}  // namespace rowcast::sql
