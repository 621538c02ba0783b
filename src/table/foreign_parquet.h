#pragma once

#include <set>
#include <string>
#include <vector>

#include "iceberg/data_file.h"
#include "iceberg/name_mapping.h"
#include "io/storage.h"

// Parquet files that were not written for an Iceberg table, from their footers alone. Errors name the file.
namespace tarn::table {

constexpr iceberg::FieldId kNoFieldId{-1};

struct ForeignColumns {
  std::vector<iceberg::Field> fields;  // with the file's own ids, or kNoFieldId throughout
  std::set<std::string> caveats;       // what a user should know of how some are stored
};

/// Throws kUnsupported, naming the column, for one that Iceberg's readers would refuse or misread as it is stored.
ForeignColumns foreign_columns(io::Storage& storage, const std::string& location);

/// The file's rows and statistics, for a table whose schema and mapping cover it.
iceberg::DataFile describe_foreign(io::Storage& storage, const io::FileInfo& file, const iceberg::Schema& schema,
                                   const std::vector<iceberg::MappedField>& mapping);

}  // namespace tarn::table
