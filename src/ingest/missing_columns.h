#pragma once

#include <string>
#include <vector>

#include "decode/attendance.h"
#include "table/progress.h"

namespace tarn::ingest {

/// A note for each field that bronze had before and that no row of a batch has sent. `progress` remembers those told
/// of, until a batch has one in every row again.
std::vector<std::string> note_missing_columns(const iceberg::TableMetadata& before, const iceberg::Schema& schema,
                                              const decode::Attendance& attendance, table::Progress& progress);

/// The names of those of bronze's columns that are remembered so.
std::vector<std::string> missing_columns(const iceberg::TableMetadata& bronze);

}  // namespace tarn::ingest
