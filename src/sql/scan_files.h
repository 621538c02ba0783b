#pragma once

#include <duckdb/common/multi_file/multi_file_list.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "iceberg/name_mapping.h"
#include "iceberg/scan_plan.h"
#include "sql/table_folder.h"
#include "sql/table_version.h"
#include "table/snapshot_difference.h"

namespace tarn::sql {

/// What one mention of a table in a query reads.
struct ScanSource {
  /// With `moved_storage`, the table's files are read through that.
  ScanSource(io::Storage& lake_storage, TableVersion version, std::unique_ptr<MovedStorage> moved_storage = nullptr);

  /// Makes it read only the rows that `other` lacks.
  void leave_out(const iceberg::Snapshot* other) { difference.emplace(storage, *table.metadata, deleted_rows, other); }

  TableVersion table;
  std::unique_ptr<MovedStorage> moved;
  io::Storage& storage;
  std::vector<iceberg::MappedField> name_mapping;
  table::DeletedRows deleted_rows;
  std::optional<table::SnapshotDifference> difference;
  std::optional<int64_t> after_sequence_number;  // leaves out the files that are no later
};

/// The data files that may hold rows which pass some filters. It plans when first asked for a file, so that the
/// optimizer can add filters before any manifest is read.
class ScanFiles final : public duckdb::MultiFileList {
 public:
  ScanFiles(std::shared_ptr<ScanSource> source, std::vector<iceberg::Filter> filters);

  const std::vector<iceberg::ScanFile>& files() const;

  duckdb::unique_ptr<MultiFileList> ComplexFilterPushdown(
      duckdb::ClientContext& context, const duckdb::MultiFileOptions& options, duckdb::MultiFilePushdownInfo& info,
      duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& conditions) const override;
  /// Called as the scan starts, with what the build side of a join has shown too.
  duckdb::unique_ptr<MultiFileList> DynamicFilterPushdown(duckdb::ClientContext& context,
                                                          const duckdb::MultiFileOptions& options,
                                                          const duckdb::vector<std::string>& names,
                                                          const duckdb::vector<duckdb::LogicalType>& types,
                                                          const duckdb::vector<duckdb::column_t>& column_ids,
                                                          duckdb::TableFilterSet& conditions) const override;

  duckdb::vector<duckdb::OpenFileInfo> GetAllFiles() const override;
  /// Always "several", which needs no plan, and lets all threads share the row groups of a single file.
  duckdb::FileExpandResult GetExpandResult() const override { return duckdb::FileExpandResult::MULTIPLE_FILES; }
  duckdb::idx_t GetTotalFileCount() const override { return files().size(); }
  duckdb::unique_ptr<duckdb::NodeStatistics> GetCardinality(duckdb::ClientContext& context) const override;
  duckdb::unique_ptr<MultiFileList> Copy() const override;

 protected:
  duckdb::OpenFileInfo GetFile(duckdb::idx_t index) const override;

 private:
  /// Null if `more` says nothing new.
  duckdb::unique_ptr<MultiFileList> narrowed(const std::vector<iceberg::Filter>& more) const;

  std::shared_ptr<ScanSource> source_;
  std::vector<iceberg::Filter> filters_;  // all of them hold
  mutable std::mutex plan_mutex_;
  mutable std::optional<iceberg::ScanPlan> plan_;
};

}  // namespace tarn::sql
