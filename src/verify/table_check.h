#pragma once
#include "key_hashes.h"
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
    KeyLiterals in_source;             // It is empty for a hashed key that only the copy has shown.
    std::string shown;
    bool needs_wider_type = false;  // A column of the copy cannot hold it.
  };
  // The last two are the steady suspects that the source lacks, and those that it has.
  enum class Among { kAllSuspects, kStaleRows, kWantedRows };
  struct Suspect {
    Key key;
    std::string finding;
    std::uint64_t source_version = 0;  // A hash of the source's row; 0 if it has none.
    bool is_steady = false;

    [[nodiscard]] bool is_among(Among among) const {
      return among == Among::kAllSuspects ||
             (is_steady && (source_version == 0) == (among == Among::kStaleRows));
    }
    [[nodiscard]] std::string about(const std::string& words) const {
      return key.shown.empty() ? words : key.shown + ' ' + words;
    }
  };

  TableCheck(TableReader& reader, sql::Copy& copy, const VerifyConfig& config, ReadableTable table);

  [[nodiscard]] const TableName& name() const { return table_.plan->table->name; }
  [[nodiscard]] const TableName& target_name() const { return target_->shape.name; }
  [[nodiscard]] bool has_constraints() const { return target_->has_constraints; }
  [[nodiscard]] const std::vector<std::string>& missing_columns() const { return missing_columns_; }
  // The scan has met this many rows whose keys are, in the copy, those of other rows.
  [[nodiscard]] std::uint64_t merged_rows() const { return merged_rows_; }
  [[nodiscard]] const std::map<Texts, Suspect>& suspects() const { return suspects_; }
  [[nodiscard]] bool has_steady_suspects() const;
  // One row's repair may depend on any other's, so such a table is repaired only when all have been compared.
  [[nodiscard]] bool is_repaired_last() const { return config_.repairs && has_constraints(); }

  // Ends early if it has many suspects, and goes on from there at the next call. Returns whether it is
  // through.
  bool scan(const std::function<void(std::uint64_t)>& on_rows);
  void recheck();
  // Marks the suspects whose row at the source is as it was `earlier`. Returns whether all are.
  bool mark_steady(const std::map<Texts, Suspect>& earlier);
  void forget() { suspects_.clear(); }

 private:
  friend class TableRepair;

  struct ComparedColumn {
    std::size_t column;
    const Column* target;
    sql::Value::Kind kind;
    bool is_hashed;
    sql::CopiedColumn copied;
  };
  struct Row {
    Texts texts;
    Texts key_texts;
    Key key;
    bool cancels = false;   // It is an entry of a log that cancels an equal row.
    std::string condition;  // With kWithConditions, this finds the rows that have its values.
  };
  enum class Selected { kKeys, kAllColumns, kWithConditions };
  using Rows = std::map<Texts, Row>;

  static std::uint64_t hash_of(const Texts& texts);
  [[nodiscard]] bool has_many_suspects() const;
  [[nodiscard]] bool has_hashed_key() const;
  void find_hashed_keys();
  void follow_widening();
  void for_each_row(const SnapshotChunk& chunk, const std::function<void(const RowMap&)>& visit) const;
  SnapshotChunk next_chunk(const KeyLiterals& after);
  sql::Value source_value(const ComparedColumn& compared, const RowMap& row);
  Row source_row(const RowMap& row);
  Rows source_rows(const SnapshotChunk& chunk);
  [[nodiscard]] std::string select_text(const std::string& rest, Selected selected) const;
  static void decode_bytes(const ComparedColumn& compared, std::optional<std::string>& text);
  [[nodiscard]] Row copied_row(Texts texts, Selected selected) const;
  std::vector<Row> select(const std::string& rest, Selected selected);
  Rows copied_rows(std::vector<const Key*> keys);
  [[nodiscard]] sql::KeyValues values_of(const Key& key) const;
  void compare(const Texts& key_texts, const Key& key, const Rows& source, const Rows& copied);
  void suspect(const Texts& key_texts, Suspect found);
  void compare_keys_of(const SnapshotChunk& chunk);
  [[nodiscard]] std::vector<std::string> key_expressions() const;
  bool find_extra_keys();
  // Whether both sides order the key alike, so that a range of it holds the same rows.
  [[nodiscard]] bool has_ranges() const;
  void scan_range(const SnapshotChunk& chunk, const KeyLiterals& after);
  bool has_same_rows(const SnapshotChunk& chunk, sql::Rows copied);
  std::uint64_t compare_as_bags();
  void for_all_rows(const std::function<void(const RowMap&)>& visit);
  void in_groups(Among among,
                 const std::function<void(const std::map<Texts, Key>&, const SnapshotChunk&)>& visit);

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
  std::optional<SnapshotChunk> read_ahead_;
  // While it is set, the copy's rows that meet this condition are being looked through for extra keys.
  std::optional<std::string> doubtful_range_;
  std::vector<std::string> copy_after_;
  std::uint64_t merged_rows_ = 0;
  KeyHashes source_keys_;  // These are the keys of that range.
  std::map<Texts, Suspect> suspects_;
  Buffer scratch_;
};

}  // namespace rowcast
