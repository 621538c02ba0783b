#pragma once

#include "merge/rebuild.h"
#include "observe/run_context.h"

namespace tarn::merge {

/// Brings `silver.T` up to date with `bronze.T`, in one transaction with its tombstones, its history and its
/// watermark. The gate sees the staged tables, silver first, before any reader does.
observe::StepReport merge_table(const observe::RunContext& run, const project::TableConfig& config,
                                const table::Gate& gate = {}, const std::optional<Rebuild>& rebuild = {});

}  // namespace tarn::merge
