#include "merge/key_merge.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "decode/change_sink.h"
#include "decode/layer_schema.h"
#include "merge/key_columns.h"
#include "merge/key_range.h"
#include "project/added_columns.h"

namespace tarn::merge {
namespace {

const arrow::StringArray& texts(const table::Batch& batch, size_t column) {
  return static_cast<const arrow::StringArray&>(*batch->columns()[column]);
}

std::vector<std::string> names_in(const iceberg::Schema& schema) {
  std::vector<std::string> names;
  for (const iceberg::Field& field : schema.fields) names.push_back(field.name);
  return names;
}

}  // namespace

KeyMerge::KeyMerge(const observe::RunContext& run, const project::TableConfig& config, const FileSet& changes,
                   const table::TableDraft& silver, const table::TableDraft& tombstones, const Watermark& merged,
                   bool uses_index)
    : run_(run),
      changes_(changes),
      key_(config.key),
      floor_(merged.floor),
      last_snapshot_(merged.last_snapshot),
      earliest_position_(earliest_position_of(changes, last_snapshot_)),
      change_claims_(Exchange::bucket_count_for(changes.rows()), run.project.memory_limit_bytes / 8),
      stored_claims_(change_claims_.bucket_count(), run.project.memory_limit_bytes / 16) {
  const std::string table_name = silver.name().full();
  for (const std::string& name : key_) key_schema_.fields.push_back(*silver.metadata().schema().find(name));
  key_schema_.fields.push_back(decode::added_column(project::kPositionColumn));
  if (has_stored_rows(silver) || has_stored_rows(tombstones)) {
    key_filter_.emplace(changes.rows(), run.project.memory_limit_bytes / 32);
  }

  run.observer.phase_started(table_name, "reading keys", changes.rows());
  for (std::string& truncate :
       run.executor.map(changes.slices(), [&](auto& slice) { return scatter_changes(slice); })) {
    truncates_ = truncates_ || truncate > floor_;
    floor_ = std::max(floor_, truncate);
  }

  rows_.emplace(stored_files(run.lake.storage, silver, key_range_in(silver.metadata().schema())));
  tombstones_.emplace(stored_files(run.lake.storage, tombstones, key_range_in(tombstones.metadata().schema())));
  verdict_ = {RowMarks(changes.rows()), RowMarks(changes.rows()), RowMarks(rows_->rows()),
              RowMarks(tombstones_->rows())};
  run.observer.phase_started(table_name, "finding rows", rows_->rows() + tombstones_->rows());
  if (uses_index) {
    row_index_ = index_of(config, *rows_);
    tombstone_index_ = index_of(config, *tombstones_);
  }
  scatter_stored();

  run.observer.phase_started(table_name, "merging", static_cast<int64_t>(change_claims_.bucket_count()));
  decide();
}

/// The index has no positions, so it serves only for files whose rows every change beats.
KeyIndex KeyMerge::index_of(const project::TableConfig& config, const FileSet& files) {
  const auto is_older = [&](const iceberg::DataFile& file) {
    return is_older_than_changes(file, files.metadata().schema());
  };
  return {run_, config, files, is_older, notes_};
}

void KeyMerge::scatter_stored() {
  const auto slices_to_scan = [](const FileSet& files, const KeyIndex& index) {
    std::vector<FileSlice> slices = files.slices();
    std::erase_if(slices, [&](const FileSlice& slice) { return index.has(slice.file); });
    return slices;
  };
  const auto row_slices = slices_to_scan(*rows_, row_index_);
  const auto tombstone_slices = slices_to_scan(*tombstones_, tombstone_index_);
  run_.executor.run(row_slices.size() + tombstone_slices.size(), [&](size_t task) {
    if (task < row_slices.size()) {
      scatter_stored(*rows_, row_slices[task], ClaimKind::kRow, verdict_.removed_rows);
    } else {
      scatter_stored(*tombstones_, tombstone_slices[task - row_slices.size()], ClaimKind::kTombstone,
                     verdict_.removed_tombstones);
    }
  });
}

std::string KeyMerge::scatter_changes(const FileSlice& slice) {
  iceberg::Schema wanted = key_schema_;
  wanted.fields.push_back(decode::added_column(project::kOpColumn));
  const iceberg::Schema projection = changes_.columns_named(names_in(wanted));
  const iceberg::RowSet deleted = changes_.deleted_rows(slice.file);
  const bool has_deleted = !deleted.isEmpty();
  const int64_t first_ordinal = changes_.first_ordinal(slice.file);
  Exchange::Writer claims(change_claims_, run_.writer_memory_bytes() / 2);
  std::string truncate;

  const auto scatter = [&](const table::Batch& as_stored, int64_t first_row) {
    const table::Batch batch = table::conform(as_stored, wanted);
    KeyColumns keys(batch, key_.size());
    const auto& positions = texts(batch, key_.size());
    const auto& operations = texts(batch, key_.size() + 1);
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (has_deleted && deleted.contains(static_cast<uint64_t>(first_row + row))) continue;
      const std::string_view operation = operations.GetView(row);
      if (operation.starts_with(static_cast<char>(decode::Operation::kTruncate))) {
        truncate = std::max(truncate, positions.GetString(row));
        continue;
      }
      if (keys.has_null(row)) refuse_null_key();
      const bool is_delete = operation.starts_with(static_cast<char>(decode::Operation::kDelete));
      claims.add(is_delete ? ClaimKind::kDelete : ClaimKind::kUpsert, keys.hash(row), first_ordinal + first_row + row,
                 keys.bytes(row), positions.GetView(row));
      if (key_filter_) key_filter_->add(keys.hash(row));
    }
    run_.observer.advanced(batch->num_rows());
  };
  changes_.for_each_row_group(slice,
                              [&](table::FileReader& file, size_t group) { file.read(group, projection, scatter); });
  claims.flush();
  return truncate;
}

iceberg::Filter KeyMerge::key_range_in(const iceberg::Schema& schema) const {
  return truncates_ ? iceberg::Filter() : key_range_of(changes_, key_, schema);
}

bool KeyMerge::is_older_than_changes(const iceberg::DataFile& stats, const iceberg::Schema& schema) const {
  const auto latest = latest_position_of(stats, schema);
  return !truncates_ && latest && latest <= earliest_position_;
}

void KeyMerge::scatter_stored(const FileSet& files, const FileSlice& slice, ClaimKind kind, RowMarks& removed) {
  const iceberg::Schema& schema = files.metadata().schema();
  const iceberg::Filter key_range = key_range_in(schema);
  const iceberg::RowSet deleted = files.deleted_rows(slice.file);
  const int64_t first_ordinal = files.first_ordinal(slice.file);
  Exchange::Writer claims(stored_claims_, run_.writer_memory_bytes() / 2);

  const auto scatter = [&](const table::Batch& batch, int64_t first_row) {
    KeyColumns keys(batch, key_.size());
    const bool has_positions = std::cmp_greater(batch->num_columns(), key_.size());
    for (int64_t row = 0, rows = batch->num_rows(); row < rows; ++row) {
      const bool may_change = key_filter_->may_hold(keys.hash(row));
      if ((!may_change && !truncates_) || deleted.contains(static_cast<uint64_t>(first_row + row))) continue;
      const std::string_view position = has_positions ? texts(batch, key_.size()).GetView(row) : "";
      const int64_t ordinal = first_ordinal + first_row + row;
      const bool is_truncated = truncates_ && position < floor_;
      if (is_truncated) removed.mark(ordinal);
      if (!may_change || keys.has_null(row) || (is_truncated && kind != ClaimKind::kRow)) continue;
      claims.add(is_truncated ? ClaimKind::kTruncatedRow : kind, keys.hash(row), ordinal, keys.bytes(row), position);
    }
  };
  files.for_each_row_group(slice, [&](table::FileReader& file, size_t group) {
    const iceberg::DataFile stats = file.describe(group);
    if (!iceberg::stats_may_match(key_range, schema, stats)) return;
    // The usual case: every change beats every stored row, so their positions need not be read.
    const bool is_older = is_older_than_changes(stats, schema);
    file.read(group, files.columns_named(is_older ? key_ : names_in(key_schema_)), scatter);
  });
  claims.flush();
  run_.observer.advanced(slice.end_row - slice.begin_row);
}

std::string KeyMerge::indexed_claims(const Contest& contest) {
  std::string claims;
  if (row_index_.is_empty() && tombstone_index_.is_empty()) return claims;
  const std::vector<KeyProbe> keys = contest.changed_keys();
  const auto find = [&](const KeyIndex& index, ClaimKind kind) {
    return index.find(
        keys, [&](const KeyProbe& key, int64_t ordinal) { Claim::pack(kind, key.hash, ordinal, key.key, "", claims); });
  };
  if (!find(row_index_, ClaimKind::kRow) || !find(tombstone_index_, ClaimKind::kTombstone)) met_damaged_index_ = true;
  return claims;
}

void KeyMerge::decide() {
  counts_.gone = verdict_.removed_rows.count();  // by a truncate
  std::vector<KeyCounts> of_buckets(change_claims_.bucket_count());
  run_.executor.run(of_buckets.size(), [&](size_t bucket) {
    Contest contest(verdict_, last_snapshot_);
    const auto enter = [&](std::string_view claims) { contest.enter(claims); };
    change_claims_.drain(bucket, enter);
    contest.enter(indexed_claims(contest));
    stored_claims_.drain(bucket, enter);
    of_buckets[bucket] = contest.declare_winners(floor_);
    run_.observer.advanced(1);
  });
  for (const KeyCounts& counts : of_buckets) counts_ += counts;
}

}  // namespace tarn::merge
