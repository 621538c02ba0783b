#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "merge/watermark.h"
#include "observe/run_context.h"

namespace tarn::merge {

/// The tables of one merge, as they are when it starts. Bronze is loaded last, so that none is ahead of it.
struct LoadedTables {
  LoadedTables(catalog::Catalog& catalog, const project::TableConfig& config);

  catalog::TableName silver_name;
  catalog::TableName history_name;
  std::optional<catalog::Table> silver;
  std::optional<catalog::Table> history;  // also if it is no longer kept
  std::optional<catalog::Table> bronze;
};

/// The drafts of silver, its tombstones and its history, with their definitions brought up to bronze's and the
/// project's. Those whose rows cannot be gone on from are emptied.
class SilverDrafts {
 public:
  /// `merged` is at its start if silver `starts_anew`. `unchanged_columns` may turn out null, so they become
  /// optional. The first three arguments must outlive it.
  SilverDrafts(const observe::RunContext& run, const project::TableConfig& config, const LoadedTables& loaded,
               const Watermark& merged, const std::set<std::string>& unchanged_columns, bool has_changes,
               bool starts_anew);

  table::TableDraft& silver() { return drafts_[0]; }
  /// For a table with a key, if there are changes or history is built.
  table::TableDraft& tombstones() { return drafts_[1]; }
  /// Null if none is kept.
  table::TableDraft* history() { return config_.history ? &drafts_.back() : nullptr; }
  /// Whether history lacks changes that silver has merged, and has been emptied.
  bool builds_history() const { return builds_history_; }
  const std::vector<std::string>& notes() const { return notes_; }

  /// History's progress is silver's, and what it tracks. That is how a later merge knows it to be in step.
  void set_progress(const Watermark& merged);

  /// Silver first.
  std::vector<table::TableDraft> take() && { return std::move(drafts_); }

 private:
  void draft_silver(const std::set<std::string>& unchanged_columns, bool starts_anew);
  void draft_tombstones();
  void draft_history();
  bool is_history_in_step() const;
  std::vector<std::string> evolve(table::TableDraft& draft, const table::TableDefinition& wanted) const;

  const observe::RunContext& run_;
  const project::TableConfig& config_;
  const LoadedTables& loaded_;
  Watermark merged_;
  std::vector<table::TableDraft> drafts_;
  bool builds_history_ = false;
  std::vector<std::string> notes_;
};

}  // namespace tarn::merge
