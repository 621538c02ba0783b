#pragma once

#include <expected>
#include <span>
#include <string>

#include "model/model_graph.h"
#include "observe/run_context.h"
#include "sql/engine.h"

namespace tarn::model {

/// What an incremental model's progress says of a build from `inputs`, so that the next can start there.
table::Progress incremental_progress(const Model& model, std::span<const catalog::Table> inputs);

/// The snapshot of `input` that a build read or, once that has expired, a compaction with the same rows. May be null.
const iceberg::Snapshot* snapshot_read(const table::Progress& built, const catalog::Table& input);

struct Increment {
  table::TableDraft draft;  // without progress
  int64_t rows_written = 0;
  std::string summary;  // for people
};

/// Brings `existing` up to date by replacing only the rows whose key or partition columns the inputs' changes touch.
/// Where that cannot be proved to equal a full build, it writes nothing and says why.
std::expected<Increment, std::string> build_increment(const observe::RunContext& run, const Model& model,
                                                      const catalog::Table& existing,
                                                      std::span<const catalog::Table> inputs,
                                                      sql::EngineOptions engine_options);

/// Whether two builds' progress is the same, but for compactions of their inputs.
bool is_same_build(table::Progress left, table::Progress right);

}  // namespace tarn::model
