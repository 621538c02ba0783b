#include "maintain/compaction_plan.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

namespace tarn::maintain {
namespace {

/// Fewer than table::replan_on_conflict() makes plans, so that a merge which every part overtakes still lands.
constexpr int64_t kMostParts = 6;
/// A routine compaction waits for so many files of a like size.
constexpr size_t kRoutineFiles = 8;
/// Files below this size count as alike: rewriting them costs less than opening them in every run.
constexpr int64_t kTrifleBytes = 256 * kKiB;
/// A sort's ranges stay within memory for a group of so many runs, with room for what decoding adds.
constexpr int64_t kMostSortedRuns = 64;

/// A live file, and what speaks for rewriting it.
struct Candidate {
  GroupFile file;
  bool is_readable = true;
  bool is_due = false;  // even alone
  bool is_small = false;
  bool is_cold = false;  // it has been recompressed
  bool is_old = false;

  int64_t weight() const { return std::max(file.live_bytes(), kTrifleBytes); }
};

using Candidates = std::vector<Candidate*>;

class CompactionPlanner {
 public:
  CompactionPlanner(const observe::RunContext& run, const FileShape& shape, const CompactionRequest& request,
                    DeadRows& dead_rows)
      : run_(run), shape_(shape), request_(request), is_thorough_(request.effort == Effort::kThorough) {
    const iceberg::TableMetadata& metadata = shape.metadata();
    iceberg::ScanPlan scan =
        iceberg::plan_scan(run.lake.storage, metadata, {.snapshot = metadata.head(), .keeps_statistics = false});
    files_.resize(scan.files.size());
    run.executor.run(files_.size(),
                     [&](size_t index) { files_[index] = judge(std::move(scan.files[index]), dead_rows); });
  }

  CompactionPlan plan() && {
    CompactionPlan plan{.unreadable_files = std::ranges::count(files_, false, &Candidate::is_readable)};
    if (request_.merged_sequence_number) {
      group_in_order(*request_.merged_sequence_number);
    } else {
      group_by_partition();
    }
    plan.parts = cut_parts();
    return plan;
  }

 private:
  Candidate judge(iceberg::ScanFile scan, DeadRows& dead_rows) const {
    Candidate candidate{.file = {.scan = std::move(scan)}};
    const iceberg::DataFile& file = candidate.file.file();
    candidate.is_readable = file.format == "PARQUET" && file.key_metadata.value_or("").empty();
    if (!candidate.is_readable) return candidate;
    candidate.file.dead = dead_rows.of(candidate.file.scan);
    const int64_t target = shape_.target_bytes();
    // A large group becomes two files, which a routine compaction must not take up again.
    candidate.is_small = file.size_bytes < (is_thorough_ ? target / 4 * 3 : std::min(target, kSharedGroupBytes) / 2);
    candidate.is_due = candidate.file.live_share() <= (is_thorough_ ? 0.9 : 0.7);
    if (!is_thorough_) return candidate;

    const FileShape::Verdict verdict = shape_.judge(run_.lake.storage, file);
    // A footer and one row may be larger than a tiny target, and such a file cannot be split.
    const bool is_oversized = file.size_bytes / 2 > std::max(target, kTrifleBytes) && file.record_count > 1;
    candidate.is_due =
        candidate.is_due || !verdict.fits || is_oversized || (candidate.is_small && !candidate.file.dead.isEmpty());
    candidate.is_cold = verdict.is_cold;
    if (const auto age = shape_.cold_after(); age && !candidate.is_cold) {
      const auto info = run_.lake.storage.stat(file.path);
      candidate.is_old = info && (run_.lake.clock.now_micros() - info->modified_nanos / 1000) / 1000 >= age->count();
    }
    return candidate;
  }

  /// A partition turns cold once nothing has been written to it for the table's `recompress_after`.
  static bool mark_if_cold(const Candidates& partition) {
    if (!std::ranges::all_of(partition, [](const Candidate* one) { return one->is_cold || one->is_old; })) return false;
    for (Candidate* one : partition) one->is_due = one->is_due || !one->is_cold;
    return true;
  }

  void group_by_partition() {
    std::map<iceberg::PartitionValues, Candidates, iceberg::PartitionLess> partitions;
    Candidates of_earlier_specs;
    for (Candidate& candidate : files_) {
      if (!candidate.is_readable) continue;
      if (candidate.file.file().spec_id == shape_.metadata().default_spec_id) {
        partitions[candidate.file.file().partition].push_back(&candidate);
      } else if (is_thorough_ || candidate.is_due) {
        of_earlier_specs.push_back(&candidate);
      }
    }
    add_group(of_earlier_specs, {.repartitions = true});
    for (const auto& [values, partition] : partitions) {
      const bool is_cold = mark_if_cold(partition);
      add_group(choose(partition), {.is_cold = is_cold});
    }
  }

  /// In their order of arrival.
  Candidates choose(const Candidates& partition) const {
    Candidates small;
    Candidates chosen;
    for (Candidate* one : partition) {
      if (one->is_due || one->is_small) (one->is_due ? chosen : small).push_back(one);
    }
    std::ranges::stable_sort(small, std::greater{}, &Candidate::weight);
    if (is_thorough_) {
      Candidates all = chosen;
      all.append_range(small);
      if (saves_files(all) && (!chosen.empty() || small.size() > 1)) chosen = std::move(all);
    } else if (const auto alike = without_heavy_start(small); alike.size() >= kRoutineFiles) {
      chosen.append_range(alike);
    }
    std::ranges::sort(chosen);
    return chosen;
  }

  bool saves_files(std::span<Candidate* const> files) const {
    int64_t bytes = 0;
    for (const Candidate* one : files) bytes += one->file.live_bytes();
    return files_for(bytes, shape_.target_bytes()) < std::ssize(files);
  }

  /// Leaves out first files that outweigh all those after them. So a file at least doubles each time it is rewritten.
  static std::span<Candidate* const> without_heavy_start(std::span<Candidate* const> files) {
    int64_t rest = 0;
    for (const Candidate* one : files) rest += one->weight();
    while (!files.empty() && files.front()->weight() * 2 > rest) {
      rest -= files.front()->weight();
      files = files.subspan(1);
    }
    return files;
  }

  /// Only neighbours of one partition, on one side of the watermark, can become one file without changing the order.
  void group_in_order(int64_t watermark) {
    const auto is_merged = [&](const Candidate* one) { return one->file.scan.data.sequence_number <= watermark; };
    const auto share_partition = [](const Candidate* left, const Candidate* right) {
      return left->file.file().spec_id == right->file.file().spec_id &&
             left->file.file().partition == right->file.file().partition;
    };
    // The merge counts the rows of the files that it has yet to take, so those must keep their deleted ones.
    const auto may_move = [&](const Candidate* one) {
      return one->is_readable && (one->is_due || one->is_small) && (is_merged(one) || one->file.dead.isEmpty());
    };
    const auto may_join = [&](const Candidate* left, const Candidate* right) {
      return may_move(left) && may_move(right) && is_merged(left) == is_merged(right);
    };
    Candidates all;
    for (Candidate& candidate : files_) all.push_back(&candidate);
    for (const auto neighbours : all | std::views::chunk_by(share_partition)) {
      const Candidates partition(neighbours.begin(), neighbours.end());
      const bool is_cold = mark_if_cold(partition);
      const size_t enough = partition.back() == all.back() ? kRoutineFiles : 2;  // an hour that is over gets no more
      for (std::span<Candidate* const> stretch : partition | std::views::chunk_by(may_join)) {
        if (!may_move(stretch.front())) continue;
        const bool is_due = std::ranges::any_of(stretch, &Candidate::is_due);
        if (!is_thorough_ && !is_due) stretch = without_heavy_start(stretch);
        if (is_due || (saves_files(stretch) && (is_thorough_ || stretch.size() >= enough))) {
          add_group(stretch, {.is_in_place = true, .is_cold = is_cold});
        }
      }
    }
  }

  void add_group(std::span<Candidate* const> chosen, FileGroup group) {
    for (Candidate* one : chosen) group.files.push_back(std::move(one->file));
    if (!group.files.empty()) groups_.push_back(std::move(group));
  }

  /// A sorted group stays whole as far as memory allows, since the files of its pieces would overlap.
  std::vector<std::vector<FileGroup>> cut_parts() {
    int64_t total_bytes = 0;
    for (const FileGroup& group : groups_) total_bytes += group.live_bytes();
    const int64_t part_bytes = std::max(total_bytes / kMostParts + 1, request_.least_part_bytes);
    const bool is_ordered = shape_.sort_order() != nullptr || !shape_.z_order().empty();
    std::vector<std::vector<FileGroup>> parts;
    int64_t room = 0;
    for (FileGroup& group : groups_) {
      const int64_t most = is_ordered || group.repartitions ? kMostSortedRuns * run_.writer_memory_bytes() : part_bytes;
      std::vector<GroupFile> files = std::exchange(group.files, {});
      int64_t group_room = 0;
      for (GroupFile& file : files) {
        if (group_room <= 0) {
          if (room <= 0) {
            parts.emplace_back();
            room = part_bytes;
          }
          parts.back().push_back(group);
          group_room = most;
        }
        room -= file.live_bytes();
        group_room -= file.live_bytes();
        parts.back().back().files.push_back(std::move(file));
      }
    }
    return parts;
  }

  const observe::RunContext& run_;
  const FileShape& shape_;
  const CompactionRequest& request_;
  bool is_thorough_;
  std::vector<Candidate> files_;  // in their order of arrival
  std::vector<FileGroup> groups_;
};

}  // namespace

CompactionPlan plan_compaction(const observe::RunContext& run, const FileShape& shape, const CompactionRequest& request,
                               DeadRows& dead_rows) {
  return CompactionPlanner(run, shape, request, dead_rows).plan();
}

}  // namespace tarn::maintain
