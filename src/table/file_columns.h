#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <optional>
#include <vector>

#include "iceberg/name_mapping.h"
#include "table/conversion.h"

namespace parquet {
class FileMetaData;
}

namespace tarn::table {

/// A field of a Parquet file, at any depth, without the groups that only spell lists and maps.
struct FileColumn {
  std::optional<iceberg::FieldId> id;
  std::shared_ptr<arrow::DataType> type;
  int leaf = -1;                     // a primitive's index among the file's columns
  std::vector<FileColumn> children;  // as in iceberg::Type::fields
};

/// The id that a Parquet file gives a field, as Arrow passes it on.
std::optional<iceberg::FieldId> stored_field_id(const arrow::Field& field);

/// Ids are the file's own, or else the mapping's. Throws kInvalidData if there are neither.
std::vector<FileColumn> file_columns(const parquet::FileMetaData& footer,
                                     const std::vector<iceberg::MappedField>& mapping);

/// What to read of a file for a projection, and how to make the projection's columns of it.
struct FileProjection {
  std::vector<int> leaves;  // ascending
  std::vector<Conversion> conversions;
  bool wants_nanoseconds = false;  // of int96 columns, which are otherwise read as microseconds
};

/// `constants` are for fields that the file lacks. The result points into `projection`.
FileProjection project_file(const std::vector<FileColumn>& columns, const iceberg::Schema& projection,
                            const std::map<iceberg::FieldId, iceberg::Value>& constants);

}  // namespace tarn::table
