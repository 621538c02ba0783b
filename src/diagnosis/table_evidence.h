#pragma once

#include "diagnosis/facts.h"
#include "project/project.h"
#include "table/lake.h"

// What a diagnosis reads from the lake's tables.
namespace tarn::diagnosis {

/// Between the schemas that a table has had and, for bronze, in what its source sends.
std::vector<ColumnChange> column_changes(const catalog::Table& table);

/// The rows in quarantine by cause and column: those of one run, or with an empty `run_id` all.
std::vector<RejectGroup> group_rejects(const table::Lake& lake, const project::TableConfig& config,
                                       const std::string& run_id);

/// The events of each source file that silver has not merged. None if a compaction has mixed them with others.
std::map<std::string, int64_t> unmerged_files(const table::Lake& lake, const project::TableConfig& config);

/// Fills in `past` and `error`, with one pass over `ops.runs`.
void add_past_steps(const table::Lake& lake, const std::map<std::string, TableFacts*>& tables, int64_t now_micros);

}  // namespace tarn::diagnosis
