#pragma once

#include <vector>

#include "merge/file_set.h"
#include "merge/lasting_events.h"
#include "observe/run_context.h"
#include "table/written_files.h"

// The checkpoint of a table with a key: the events that last of those that retention has dropped, on a branch of
// bronze.
namespace tarn::merge {

/// The files of the checkpoint, if bronze has one, with a sequence number below every watermark. Throws kInvalidData
/// if it should have one.
iceberg::ScanPlan plan_checkpoint(io::Storage& storage, const iceberg::TableMetadata& bronze,
                                  const iceberg::Filter& filter = {});

/// All of bronze in its order of arrival: those, and then the files of `main`.
iceberg::ScanPlan plan_all_events(io::Storage& storage, const iceberg::TableMetadata& bronze,
                                  const iceberg::Filter& filter = {});

/// Writes the lasting events of `old`, in their order, as files of `target`, which has no partitions.
std::vector<iceberg::DataFile> write_events(const observe::RunContext& run, const project::TableConfig& config,
                                            const FileSet& old, const LastingEvents& events,
                                            const iceberg::TableMetadata& target, table::WrittenFiles& written);

}  // namespace tarn::merge
