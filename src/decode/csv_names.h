#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "decode/row_builder.h"
#include "sql/csv_layout.h"

namespace tarn::decode {

/// A table's columns, by their project::words_of().
class KnownNames {
 public:
  explicit KnownNames(RowBuilder& rows);

  /// Counts only what the table's file names or bronze has, so that where a file's header lies does not depend on how
  /// files are shared among tasks.
  bool contains(std::string_view name) const;
  const std::unordered_set<std::string>& settled() const { return settled_; }
  /// A header's names, with "Order ID" as `order_id` where the table has only that. Throws kInvalidData if two of them
  /// may mean one column.
  std::vector<std::string> resolve(std::span<const std::string> header) const;

 private:
  void add(const std::string& name, bool is_settled = true);

  std::unordered_map<std::string, std::vector<std::string>> by_words_;
  std::unordered_set<std::string> settled_;
};

/// Finds a header among a file's rows, as where files were joined, by the names of the file and of its table.
class RepeatedHeader {
 public:
  enum class Match { kNoHeader, kSame, kOther };
  using Cells = std::span<const std::optional<std::string_view>>;

  /// Where a header that is missed would put secrets into clear columns, one name in a row without values is enough.
  RepeatedHeader(std::span<const std::string> names, const KnownNames& known, bool has_secrets);

  Match match(Cells cells) const;
  /// A later header may have another width or delimiter, and yet some of its rows may fit the first.
  Match match_malformed(std::string_view text, std::string_view delimiter) const;

 private:
  static constexpr size_t kSketches = 1 << 16;

  void add(const std::string& name);
  bool is_enough(size_t names, Cells cells) const;

  bool has_secrets_;
  size_t names_in_header_ = 0;
  std::vector<std::string> header_;  // all names here are project::letters_of()
  std::unordered_set<std::string> names_;
  std::bitset<kSketches> sketches_;  // rule out nearly every cell without folding it
};

struct CsvColumns {
  std::vector<std::string> names;  // empty for a column with neither a name nor values
  bool has_header = true;
};

/// From a file's header, or else from the table's file. Throws kInvalidData if its first row cannot be what it must.
CsvColumns name_csv_columns(const RowBuilder& rows, const KnownNames& known, const sql::CsvLayout& layout);

}  // namespace tarn::decode
