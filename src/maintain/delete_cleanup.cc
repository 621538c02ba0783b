#include "maintain/delete_cleanup.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace tarn::maintain {
namespace {

/// A routine compaction waits until a reader of one data file must open so many delete files.
constexpr int64_t kRoutineDeleteFiles = 8;

bool is_position_file(const std::shared_ptr<const iceberg::ManifestEntry>& entry) {
  return !is_equality_delete(entry) && !entry->file.is_deletion_vector();
}

struct PartitionFiles {
  std::vector<const iceberg::ScanFile*> staying;
  bool loses_shared_rows = false;  // a position delete file that names several data files may name a removed one
};

using PartitionsBySpec = std::map<int, std::map<iceberg::PartitionValues, PartitionFiles, iceberg::PartitionLess>>;

/// Whether its position delete files name more rows than are there to delete.
bool has_dangling_rows(const PartitionFiles& partition, DeadRows& dead_rows) {
  std::map<std::string_view, int64_t> named;
  int64_t unused = 0;
  for (const iceberg::ScanFile* file : partition.staying) {
    iceberg::ScanFile by_position = *file;
    std::erase_if(by_position.deletes, [](const auto& entry) { return !is_position_file(entry); });
    for (const auto& entry : by_position.deletes) named.emplace(entry->file.path, entry->file.record_count);
    unused -= static_cast<int64_t>(dead_rows.of(by_position).cardinality());
  }
  for (const auto& [path, rows] : named) unused += rows;
  return unused > 0;
}

}  // namespace

DeleteCleanup plan_delete_cleanup(const observe::RunContext& run, const iceberg::TableMetadata& metadata,
                                  const iceberg::Snapshot& snapshot, const iceberg::ScanPlan& files,
                                  const std::set<std::string>& removed, std::optional<Effort> effort,
                                  DeadRows& dead_rows) {
  DeleteCleanup cleanup{.going = iceberg::live_deletes(run.lake.storage, metadata, snapshot)};
  if (cleanup.going.empty()) return cleanup;
  const auto has_many = [&](const iceberg::ScanFile* file, auto is_of_kind, int64_t thorough_count) {
    return effort && std::ranges::count_if(file->deletes, is_of_kind) >=
                         (effort == Effort::kThorough ? thorough_count : kRoutineDeleteFiles);
  };

  PartitionsBySpec partitions;
  bool converts_equalities = false;  // all or none, as one may apply to every partition
  for (const iceberg::ScanFile& file : files.files) {
    if (file.deletes.empty()) continue;
    PartitionFiles& partition = partitions[file.data.file.spec_id][file.data.file.partition];
    if (removed.contains(file.data.file.path)) {
      partition.loses_shared_rows |= std::ranges::any_of(
          file.deletes, [](const auto& entry) { return is_position_file(entry) && !entry->file.only_data_file(); });
    } else {
      partition.staying.push_back(&file);
      converts_equalities |= has_many(&file, is_equality_delete, 1);
    }
  }

  const auto is_replaced = [&](const auto& entry) {
    return is_equality_delete(entry) ? converts_equalities : is_position_file(entry);
  };
  const auto is_untidy = [&](const iceberg::ScanFile* file) {
    return has_many(file, is_position_file, metadata.format_version >= 3 ? 1 : 2) ||
           (converts_equalities && std::ranges::any_of(file->deletes, is_equality_delete));
  };
  std::set<std::pair<std::string_view, std::optional<int64_t>>> needed;  // a path, and a vector's offset in it
  for (const auto& [spec_id, of_spec] : partitions) {
    for (const auto& [values, partition] : of_spec) {
      const bool is_rewritten = partition.loses_shared_rows || std::ranges::any_of(partition.staying, is_untidy) ||
                                (effort == Effort::kThorough && has_dangling_rows(partition, dead_rows));
      for (const iceberg::ScanFile* file : partition.staying) {
        if (is_rewritten && std::ranges::any_of(file->deletes, is_replaced)) cleanup.rewritten.push_back({file, {}});
        for (const auto& entry : file->deletes) {
          if (!is_rewritten || !is_replaced(entry)) needed.emplace(entry->file.path, entry->file.content_offset);
        }
      }
    }
  }
  std::erase_if(cleanup.going,
                [&](const auto& entry) { return needed.contains({entry.file.path, entry.file.content_offset}); });
  run.executor.run(cleanup.rewritten.size(), [&](size_t index) {
    iceberg::ScanFile file = *cleanup.rewritten[index].file;
    std::erase_if(file.deletes, [&](const auto& entry) { return !is_replaced(entry); });
    cleanup.rewritten[index].rows = dead_rows.of(file);
  });
  return cleanup;
}

void DeleteCleanup::apply(const table::Lake& lake, table::TableDraft& draft, table::WrittenFiles& written) const {
  for (const iceberg::ManifestEntry& entry : going) {
    // Other vectors may share its file.
    if (entry.file.is_deletion_vector()) {
      draft.drop_dangling_vector(*entry.file.referenced_data_file);
    } else {
      draft.remove_file(entry.file.path);
    }
  }
  draft.add_files(written.track(table::write_deletes(lake.storage, lake.ids, draft.metadata(), rewritten)));
}

}  // namespace tarn::maintain
