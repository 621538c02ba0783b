#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::maintain {

struct RegisterRequest {
  catalog::TableName name;
  /// Absolute, with no slash at its end: a metadata file, a table's folder, or Parquet files' folder.
  std::string location;
  bool copies = false;  // an Iceberg table, into the warehouse
  bool reads_hive_partitions = true;
  std::map<std::string, iceberg::Type> partition_types;  // in place of the inferred ones
  std::string reason;
  bool is_dry_run = false;
};

struct Registration {
  catalog::TableName name;                                 // with its namespace as the catalog spells it
  bool is_iceberg = false;                                 // or else it was made of Parquet files
  std::shared_ptr<const iceberg::TableMetadata> metadata;  // for its definition
  int64_t rows = 0;
  int64_t data_files = 0;
  int64_t bytes = 0;
  std::vector<std::string> notes;
};

/// Puts files that exist into the catalog as a table, without changing or removing any, and records that in
/// `ops.audit`. Throws kUsage for a name that is taken or is the project's, and for files that another table has.
Registration register_table(const observe::RunContext& run, RegisterRequest request);

}  // namespace tarn::maintain
