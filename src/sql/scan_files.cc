#include "sql/scan_files.h"

#include <algorithm>
#include <duckdb/storage/statistics/node_statistics.hpp>
#include <format>
#include <utility>

#include "sql/duck_error.h"
#include "sql/scan_filter.h"
#include "sql/storage_file_system.h"

namespace tarn::sql {
namespace {

bool same_filter(const iceberg::Filter& left, const iceberg::Filter& right) {
  return left.op == right.op && left.field_id == right.field_id && left.values == right.values &&
         std::ranges::equal(left.children, right.children, same_filter);
}

void add_new_conjuncts(const iceberg::Filter& filter, std::vector<iceberg::Filter>& conjuncts) {
  if (filter.op == iceberg::FilterOp::kAnd) {
    for (const iceberg::Filter& child : filter.children) {
      add_new_conjuncts(child, conjuncts);
    }
  } else if (filter.op != iceberg::FilterOp::kTrue &&
             std::ranges::none_of(conjuncts, [&](const auto& known) { return same_filter(known, filter); })) {
    conjuncts.push_back(filter);
  }
}

void require_plain_parquet(const iceberg::DataFile& file) {
  if (file.format != "PARQUET") {
    throw Error(ErrorKind::kUnsupported,
                std::format("{} is a data file in {} format, and tarn reads only Parquet", file.path, file.format),
                "rewrite the table's files as Parquet with the engine that wrote them");
  }
  if (file.key_metadata && !file.key_metadata->empty()) {
    throw Error(ErrorKind::kUnsupported, std::format("{} is encrypted, and tarn reads no encrypted tables", file.path));
  }
}

iceberg::ScanPlan plan_files(ScanSource& source, const std::vector<iceberg::Filter>& filters) {
  iceberg::ScanRequest request{.snapshot = source.table.snapshot,
                               .schema = source.table.schema,
                               .after_sequence_number = source.after_sequence_number};
  if (!filters.empty()) {
    request.filter = {.op = iceberg::FilterOp::kAnd, .children = filters};
  }
  iceberg::ScanPlan plan = source.difference ? source.difference->plan(request)
                                             : iceberg::plan_scan(source.storage, *source.table.metadata, request);
  for (const iceberg::ScanFile& file : plan.files) {
    require_plain_parquet(file.data.file);
  }
  return plan;
}

}  // namespace

ScanSource::ScanSource(io::Storage& lake_storage, TableVersion version, std::unique_ptr<MovedStorage> moved_storage)
    : table(std::move(version)),
      moved(std::move(moved_storage)),
      storage(moved ? *moved : lake_storage),
      name_mapping(iceberg::name_mapping_of(*table.metadata)),
      deleted_rows(storage, *table.metadata) {}

ScanFiles::ScanFiles(std::shared_ptr<ScanSource> source, std::vector<iceberg::Filter> filters)
    : source_(std::move(source)), filters_(std::move(filters)) {}

const std::vector<iceberg::ScanFile>& ScanFiles::files() const {
  const std::scoped_lock lock(plan_mutex_);
  if (!plan_) {
    plan_ = called_by_duck(
        [&] { return with_context(source_->table.name, [&] { return plan_files(*source_, filters_); }); });
  }
  return plan_->files;
}

duckdb::unique_ptr<duckdb::MultiFileList> ScanFiles::ComplexFilterPushdown(
    duckdb::ClientContext& /*context*/, const duckdb::MultiFileOptions& /*options*/,
    duckdb::MultiFilePushdownInfo& info, duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& conditions) const {
  std::vector<iceberg::Filter> more;
  for (const auto& condition : conditions) {
    more.push_back(to_scan_filter(*condition, *source_->table.schema, info.column_ids));
  }
  return narrowed(more);
}

duckdb::unique_ptr<duckdb::MultiFileList> ScanFiles::DynamicFilterPushdown(
    duckdb::ClientContext& /*context*/, const duckdb::MultiFileOptions& /*options*/,
    const duckdb::vector<std::string>& /*names*/, const duckdb::vector<duckdb::LogicalType>& /*types*/,
    const duckdb::vector<duckdb::column_t>& column_ids, duckdb::TableFilterSet& conditions) const {
  std::vector<iceberg::Filter> more;
  more.reserve(conditions.filters.size());
  for (const auto& [index, condition] : conditions.filters) {
    more.push_back(to_scan_filter(*condition, *source_->table.schema, column_ids[index]));
  }
  return narrowed(more);
}

duckdb::unique_ptr<duckdb::MultiFileList> ScanFiles::narrowed(const std::vector<iceberg::Filter>& more) const {
  std::vector<iceberg::Filter> all = filters_;
  for (const iceberg::Filter& filter : more) {
    add_new_conjuncts(filter, all);
  }
  return all.size() == filters_.size() ? nullptr : duckdb::make_uniq<ScanFiles>(source_, std::move(all));
}

duckdb::vector<duckdb::OpenFileInfo> ScanFiles::GetAllFiles() const {
  duckdb::vector<duckdb::OpenFileInfo> all;
  for (size_t index = 0; index < files().size(); ++index) {
    all.push_back(GetFile(index));
  }
  return all;
}

duckdb::unique_ptr<duckdb::NodeStatistics> ScanFiles::GetCardinality(duckdb::ClientContext& /*context*/) const {
  duckdb::idx_t rows = 0;
  for (const iceberg::ScanFile& file : files()) {
    rows += static_cast<duckdb::idx_t>(std::max<int64_t>(file.data.file.record_count, 0));
  }
  return duckdb::make_uniq<duckdb::NodeStatistics>(rows);
}

duckdb::unique_ptr<duckdb::MultiFileList> ScanFiles::Copy() const {
  return duckdb::make_uniq<ScanFiles>(source_, filters_);
}

duckdb::OpenFileInfo ScanFiles::GetFile(duckdb::idx_t index) const {
  if (index >= files().size()) {
    return {};
  }
  const std::string& recorded = files()[index].data.file.path;
  return called_by_duck(
      [&] { return std::string(kStoragePrefix) + (source_->moved ? source_->moved->relocate(recorded) : recorded); });
}

}  // namespace tarn::sql
