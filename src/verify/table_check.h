#pragma once
#include <unordered_set>

#include "rowcast/mysql/table_reader.h"
#include "rowcast/verify/verify.h"

namespace rowcast {

// Compares one table of the source with its copy.
class TableCheck {
 public:
  // Values as the copy keeps them, in a form in which equal ones are equal.
  using Texts = std::vector<std::optional<std::string>>;

  struct Key {
    std::vector<std::string> in_copy;  // These are literals.
    KeyLiterals in_source;
    std::string shown;
  };
  struct Suspect {
    Key key;
    std::string finding;
    std::uint64_t source_version = 0;  // A hash of the source's row; 0 if it has none.
    bool is_steady = false;

    [[nodiscard]] std::string about(const std::string& words) const {
      return key.shown.empty() ? words : key.shown + ' ' + words;
    }
  };
  static constexpr std::size_t kMostSuspects = 20000;

  TableCheck(TableReader& reader, sql::Copy& copy, const VerifyConfig& config, ReadableTable table);

  [[nodiscard]] const TableName& name() const { return table_.plan->table->name; }
  [[nodiscard]] const std::vector<std::string>& missing_columns() const { return missing_columns_; }
  [[nodiscard]] const std::map<Texts, Suspect>& suspects() const { return suspects_; }

  // Ends early at kMostSuspects, and goes on from there at the next call. Returns whether it is through.
  bool scan(const std::function<void(std::uint64_t)>& on_rows);
  void recheck();
  // Gives the copy the source's rows for the steady suspects.
  void repair();
  // Marks the suspects whose row at the source is as it was `earlier`. Returns whether all are.
  bool mark_steady(const std::map<Texts, Suspect>& earlier);
  void forget() { suspects_.clear(); }

 private:
  struct ComparedColumn {
    std::size_t column;
    const Column* target;
    sql::Value::Kind kind;
    bool is_hashed;
  };
  struct Row {
    Texts texts;
    Texts key_texts;
    Key key;
  };
  enum class Selected { kKeys, kAllColumns };
  enum class Among { kAllSuspects, kSteadySuspects };
  using Rows = std::map<Texts, Row>;

  void for_each_row(const SnapshotChunk& chunk, const std::function<void(const RowMap&)>& visit) const;
  SnapshotChunk next_chunk(const KeyLiterals& after);
  Row source_row(const RowMap& row);
  Rows source_rows(const SnapshotChunk& chunk);
  std::vector<Row> select(const std::string& rest, Selected selected);
  Rows copied_rows(const std::vector<const Key*>& keys);
  [[nodiscard]] sql::KeyValues values_of(const Key& key) const;
  void compare(const Texts& key_texts, const Key& key, const Rows& source, const Rows& copied);
  void suspect(const Texts& key_texts, Suspect found);
  bool find_extra_keys();
  std::uint64_t compare_as_bags();
  void for_all_rows(const std::function<void(const RowMap&)>& visit);
  void in_groups(Among among,
                 const std::function<void(const std::map<Texts, Key>&, const SnapshotChunk&)>& visit);
  [[nodiscard]] std::uint64_t next_version();

  TableReader& reader_;
  sql::Copy& copy_;
  const sql::Dialect& dialect_;
  const VerifyConfig& config_;
  ReadableTable table_;
  std::shared_ptr<const sql::TargetTable> target_;
  std::vector<ComparedColumn> compared_;
  std::vector<const ComparedColumn*> key_;  // It is empty if either side has none.
  std::vector<std::string> missing_columns_;
  RateLimiter pace_;

  KeyLiterals source_after_;
  bool source_is_read_ = false;
  std::vector<std::string> copy_after_;
  std::unordered_set<std::uint64_t> source_keys_;  // It holds their hashes.
  std::map<Texts, Suspect> suspects_;
  Buffer scratch_;
};

}  // namespace rowcast
