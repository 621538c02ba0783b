#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "table/file_reader.h"

namespace tarn::merge {

/// Whole rows that one stage has picked from a table's files, so that the next need not decompress those files again.
/// For any thread.
class PickedRows {
 public:
  /// `schema` is the table's, and must outlive it.
  PickedRows(const iceberg::Schema& schema, int64_t memory_bytes) : schema_(schema), free_bytes_(memory_bytes) {}

  /// As FileReader::read_rows(). `file` tells the reader's file from the others.
  void read(size_t file, table::FileReader& reader, size_t row_group, const iceberg::Schema& projection,
            std::span<const uint32_t> rows, const table::FileReader::PickedVisitor& visit);

 private:
  struct Group {
    std::vector<uint32_t> rows;
    std::vector<table::Batch> batches;  // with those rows, in turn
  };

  const Group* find(size_t file, size_t row_group);
  bool take_room(int64_t bytes);

  const iceberg::Schema& schema_;
  std::mutex mutex_;
  std::map<std::pair<size_t, size_t>, Group> groups_;
  int64_t free_bytes_;
};

}  // namespace tarn::merge
