#include "table/table_size.h"

#include <set>

#include "iceberg/properties.h"
#include "table/deleted_rows.h"
#include "table/write_settings.h"

namespace tarn::table {

double TableSize::small_file_ratio() const {
  return data_files > 0 ? static_cast<double>(small_files) / static_cast<double>(data_files) : 0;
}

double TableSize::delete_ratio() const {
  return deleted_rows > 0 ? static_cast<double>(deleted_rows) / static_cast<double>(rows + deleted_rows) : 0;
}

int64_t small_file_bytes(const iceberg::TableMetadata& metadata) {
  return iceberg::find_number(metadata.properties, "write.target-file-size-bytes").value_or(kDefaultTargetFileBytes) /
         4;
}

TableSize measure_table(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ScanPlan& plan) {
  const int64_t small_bytes = small_file_bytes(metadata);
  TableSize size;
  DeletedRows deleted(storage, metadata);
  std::set<std::string> delete_paths;
  for (const iceberg::ScanFile& file : plan.files) {
    const auto gone = static_cast<int64_t>(deleted.of(file).cardinality());
    size.rows += file.data.file.record_count - gone;
    size.deleted_rows += gone;
    size.data_bytes += file.data.file.size_bytes;
    if (file.data.file.size_bytes < small_bytes) ++size.small_files;
    size.bytes += file.data.file.size_bytes;
    ++size.data_files;
    for (const auto& entry : file.deletes) {
      if (delete_paths.insert(entry->file.path).second) size.bytes += entry->file.size_bytes;
    }
  }
  size.delete_files = std::ssize(delete_paths);
  return size;
}

}  // namespace tarn::table
