#include "iceberg/scan_plan.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "iceberg/delete_index.h"
#include "iceberg/partition_filter.h"

namespace tarn::iceberg {
namespace {

class ScanPlanner {
 public:
  ScanPlanner(io::Storage& storage, const TableMetadata& metadata, const ScanRequest& request)
      : storage_(storage),
        metadata_(metadata),
        request_(request),
        schema_(request.schema == nullptr ? metadata.schema() : *request.schema) {}

  ScanPlan plan() && {
    const std::vector<ManifestFile> manifests = read_manifest_list(storage_, metadata_, *request_.snapshot);
    find_data_files(manifests);
    if (!plan_.files.empty()) attach_deletes(manifests);
    plan_.manifests_skipped = static_cast<int>(manifests.size()) - plan_.manifests_read;
    return std::move(plan_);
  }

 private:
  void find_data_files(const std::vector<ManifestFile>& manifests) {
    const auto is_wanted = [&](int64_t sequence_number) { return sequence_number > request_.after_sequence_number; };
    std::vector<ManifestEntry> entries;
    for (const ManifestFile& manifest : manifests) {
      if (manifest.holds_deletes || !is_wanted(manifest.sequence_number)) continue;
      visit_matching(manifest, [&](ManifestEntry&& entry) {
        if (is_wanted(entry.sequence_number) && stats_may_match(request_.filter, schema_, entry.file)) {
          if (!request_.keeps_statistics) entry.file.columns = std::vector<ColumnStats>();
          entries.push_back(std::move(entry));
        }
      });
    }
    plan_.files.reserve(entries.size());
    for (const size_t index : arrival_order(entries)) plan_.files.push_back({.data = std::move(entries[index])});
  }

  /// Sorts indexes, since entries are large. Files from v1 all have sequence number 0, and go by their snapshots.
  std::vector<size_t> arrival_order(const std::vector<ManifestEntry>& entries) const {
    std::map<SnapshotId, int64_t> v1_times;
    for (const Snapshot& snapshot : metadata_.snapshots) {
      if (snapshot.sequence_number == 0) v1_times.emplace(snapshot.id, snapshot.timestamp_ms);
    }
    std::vector<std::tuple<int64_t, int64_t, size_t>> keys;
    keys.reserve(entries.size());
    for (const ManifestEntry& entry : entries) {
      const auto time = v1_times.find(entry.snapshot_id);
      keys.emplace_back(entry.sequence_number, time == v1_times.end() ? 0 : time->second, keys.size());
    }
    std::ranges::sort(keys);
    return keys | std::views::elements<2> | std::ranges::to<std::vector>();
  }

  void attach_deletes(const std::vector<ManifestFile>& manifests) {
    const int64_t oldest_data = plan_.files.front().data.sequence_number;
    DeleteIndex index;
    for (const ManifestFile& manifest : manifests) {
      if (!manifest.holds_deletes || manifest.sequence_number < oldest_data) continue;
      const PartitionSpec& spec = metadata_.spec(manifest.spec_id);
      visit_matching(manifest, [&](ManifestEntry&& entry) { index.add(std::move(entry), spec); });
    }
    for (ScanFile& file : plan_.files) file.deletes = index.deletes_for(file.data);
  }

  /// Visits the live entries in partitions that may match, and opens the manifest only if it may have any.
  void visit_matching(const ManifestFile& manifest, const std::function<void(ManifestEntry&&)>& visit) {
    const PartitionSpec& spec = metadata_.spec(manifest.spec_id);
    const PartitionFilter& filter =
        filters_.try_emplace(spec.id, request_.filter, schema_, metadata_, spec).first->second;
    if (!manifest.may_have_live_files() || !filter.may_match(manifest)) return;
    ++plan_.manifests_read;
    visit_manifest(storage_, metadata_, manifest, [&](ManifestEntry&& entry) {
      if (entry.status != EntryStatus::kDeleted && filter.may_match(entry.file.partition)) visit(std::move(entry));
    });
  }

  io::Storage& storage_;
  const TableMetadata& metadata_;
  const ScanRequest& request_;
  const Schema& schema_;
  std::map<int, PartitionFilter> filters_;  // by spec
  ScanPlan plan_;
};

}  // namespace

ScanPlan plan_scan(io::Storage& storage, const TableMetadata& metadata, const ScanRequest& request) {
  return request.snapshot == nullptr ? ScanPlan() : ScanPlanner(storage, metadata, request).plan();
}

std::vector<ManifestEntry> live_deletes(io::Storage& storage, const TableMetadata& metadata, const Snapshot& snapshot) {
  std::vector<ManifestEntry> entries;
  for (const ManifestFile& manifest : read_manifest_list(storage, metadata, snapshot)) {
    if (!manifest.holds_deletes || !manifest.may_have_live_files()) continue;
    visit_manifest(storage, metadata, manifest, [&](ManifestEntry&& entry) {
      if (entry.status != EntryStatus::kDeleted) entries.push_back(std::move(entry));
    });
  }
  return entries;
}

}  // namespace tarn::iceberg
