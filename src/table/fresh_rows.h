#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "iceberg/data_file.h"
#include "table/arrow_types.h"

namespace tarn::table {

/// The rows of files that have just been written, so that the next step need not decode them. Any thread may add;
/// they are read after that stage has ended.
class FreshRows {
 public:
  /// Forgets all rows, and keeps those that come next unless they outgrow `memory_bytes`.
  void start_over(int64_t memory_bytes = 0);

  /// The next rows of a file, in the form of `schema`.
  void add(const std::string& location, const iceberg::Schema& schema, const Batch& rows);

  /// As FileReader::read(), for the rows from `begin_row` up to `end_row`. False, with nothing visited, if they are not
  /// here or lack a column as it is in `projection`.
  bool read(const iceberg::DataFile& file, int64_t begin_row, int64_t end_row, const iceberg::Schema& projection,
            const std::function<void(const Batch&, int64_t first_row)>& visit) const;

 private:
  struct File {
    iceberg::Schema schema;
    std::vector<Batch> batches;
    int64_t rows = 0;
  };

  std::mutex mutex_;
  std::map<std::string, File> files_;
  int64_t free_bytes_ = 0;
};

}  // namespace tarn::table
