#include "merge/watermark.h"

#include "base/error.h"
#include "decode/layer_schema.h"

namespace tarn::merge {
namespace {

std::string text_in(const table::Progress& progress, std::string_view key) {
  const auto found = progress.find(key);
  return found == progress.end() ? "" : found->second;
}

}  // namespace

Watermark Watermark::from(const table::Progress& progress) {
  return {.bronze_uuid = text_in(progress, "bronze-uuid"),
          .sequence_number = table::progress_count(progress, "bronze-sequence-number"),
          .events = table::progress_count(progress, "bronze-events"),
          .reads = table::progress_count(progress, decode::kMergedReadsProgress),
          .last_run = text_in(progress, "bronze-last-run"),
          .generation = table::progress_count(progress, "bronze-generation"),
          .key = text_in(progress, "key"),
          .floor = text_in(progress, "floor"),
          .last_snapshot = text_in(progress, "last-snapshot")};
}

table::Progress Watermark::to_progress() const {
  table::Progress progress = {{"bronze-uuid", bronze_uuid},
                              {"bronze-sequence-number", std::to_string(sequence_number)},
                              {"bronze-events", std::to_string(events)},
                              {std::string(decode::kMergedReadsProgress), std::to_string(reads)},
                              {"bronze-last-run", last_run},
                              {"bronze-generation", generation > 0 ? std::to_string(generation) : ""},
                              {"key", key},
                              {"floor", floor},
                              {"last-snapshot", last_snapshot}};
  std::erase_if(progress, [](const auto& entry) { return entry.second.empty(); });
  return progress;
}

Watermark Watermark::advanced_to(const iceberg::TableMetadata& bronze) const {
  const table::Progress ingested = table::progress_of(bronze);
  Watermark next = *this;
  next.bronze_uuid = bronze.uuid;
  next.sequence_number = bronze.head() != nullptr ? bronze.head()->sequence_number : 0;
  next.events = table::progress_count(ingested, decode::kEventsProgress);
  next.reads = table::progress_count(ingested, decode::kReadsProgress);
  next.last_run = text_in(ingested, decode::kLastRunProgress);
  next.generation = table::progress_count(ingested, decode::kGenerationProgress);
  return next;
}

Backlog plan_backlog(io::Storage& storage, const iceberg::TableMetadata& bronze, const Watermark& merged) {
  const Watermark head = merged.advanced_to(bronze);
  if (!merged.is_at_start() && merged.bronze_uuid != head.bronze_uuid) {
    throw Error(ErrorKind::kInvalidData, "its bronze table has been replaced by another",
                "drop the silver table too, and the next run builds it from the new bronze");
  }
  if (head.events < merged.events) {
    throw Error(ErrorKind::kInvalidData, "it holds events that bronze has lost in a rollback",
                "roll it back as far, or drop it, and the next run builds it from bronze");
  }
  if (!merged.is_at_start() && head.generation != merged.generation) {
    return {.plan = iceberg::plan_scan(storage, bronze, {.snapshot = bronze.head()}), .is_new_generation = true};
  }
  if (head.events == merged.events && head.last_run == merged.last_run) return {};

  iceberg::ScanRequest request{.snapshot = bronze.head(), .after_sequence_number = merged.sequence_number};
  iceberg::ScanPlan plan = iceberg::plan_scan(storage, bronze, request);
  int64_t rows = 0;
  for (const iceberg::ScanFile& file : plan.files) rows += file.data.file.record_count;
  if (merged.events == 0 || rows == head.events - merged.events) return {std::move(plan)};
  request.after_sequence_number.reset();
  return {iceberg::plan_scan(storage, bronze, request), true};
}

}  // namespace tarn::merge
