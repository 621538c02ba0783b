#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "merge/entry.h"
#include "merge/exchange.h"
#include "merge/file_set.h"
#include "merge/key_filter.h"
#include "observe/run_context.h"

namespace tarn::merge {

/// Silver's source columns, by what an Entry holds of them.
struct EntryColumns {
  EntryColumns(const project::TableConfig& config, const iceberg::Schema& silver,
               const std::set<std::string>& unchanged_columns);
  /// The key alone.
  EntryColumns(const project::TableConfig& config, const iceberg::Schema& silver);

  std::vector<iceberg::Field> key;
  std::vector<iceberg::Field> tracked;  // this and the next are empty without history
  std::vector<iceberg::Field> untracked;
  std::vector<iceberg::Field> carried;  // the tracked ones first
  size_t tracked_carried = 0;
  bool has_history = false;
};

/// Which rows of a table become entries.
struct EntrySource {
  const FileSet& files;
  EntryKind kind;  // kUpsert for bronze
  iceberg::Filter range;
  const KeyFilter* only_keys = nullptr;
  KeyFilter* seen_keys = nullptr;  // is told of each entry
  /// Bronze: the sequence number after which changes are new.
  int64_t merged_sequence_number = 0;
  /// History: leaves out the versions that have ended.
  bool only_current = false;
  /// Where statistics show all positions to be below this one, their upper bound stands in for them, unread.
  std::optional<std::string> exact_positions_from;
  /// Bronze: takes only deletes and the changes that leave a cell out, and scatters them by position.
  bool only_key_change_halves = false;
};

/// One stage: reads the rows of `source`, and scatters their entries by key. Truncates are left out.
void scan_entries(const observe::RunContext& run, const EntrySource& source, const EntryColumns& columns,
                  Exchange& entries, CellStore& cells);

}  // namespace tarn::merge
