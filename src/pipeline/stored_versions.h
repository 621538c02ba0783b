#pragma once

#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::pipeline {

/// The data files that a table still has, in any snapshot, under one of its schemas.
struct StoredVersion {
  iceberg::Schema schema;
  std::string metadata_file;  // of a table in no catalog, with those files and no deletes
};

/// Writes their metadata to `scratch`. A file belongs to the schema by which maintain::TraceSearch reads it.
std::vector<StoredVersion> stored_versions(const observe::RunContext& run, const table::Lake& scratch,
                                           const catalog::Table& table);

}  // namespace tarn::pipeline
