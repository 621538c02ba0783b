#pragma once

#include "observe/run_context.h"

namespace tarn::ingest {

/// Moves what is new in a table's files to `bronze.T` and `quarantine.T`, in one transaction with the ledger of its
/// files. An unreadable file makes the report a failure, but holds up no other file.
observe::StepReport ingest_table(const observe::RunContext& run, const project::TableConfig& config);

}  // namespace tarn::ingest
