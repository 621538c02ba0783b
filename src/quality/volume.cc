#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <span>

#include "base/units.h"
#include "decode/layer_schema.h"
#include "decode/merge_progress.h"
#include "quality/checks.h"
#include "quality/measures.h"
#include "table/progress.h"

namespace tarn::quality {
namespace {

constexpr size_t kFewestBaselineBatches = 5;
/// The least standard deviation, as a share of the mean: after equal batches, one more row is no anomaly.
constexpr double kLeastDeviationShare = 0.05;

/// Bronze and silver count their events, which leaves out rows that were only copied.
int64_t batch_rows(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot,
                   const iceberg::Snapshot& parent) {
  const table::Progress progress = table::progress_at(metadata, &snapshot);
  for (const std::string_view key : {decode::kMergedEventsProgress, decode::kEventsProgress}) {
    if (!progress.contains(key)) continue;
    const int64_t before = table::progress_count(table::progress_at(metadata, &parent), key);
    return before == 0 ? 0 : table::progress_count(progress, key) - before;
  }
  if (snapshot.operation() == "replace" || snapshot.operation() == "delete") return 0;
  return snapshot.summary_count("added-records").value_or(0);
}

/// The rows of the latest batches, newest first. The first load is none, and nor is a commit that brought no rows.
std::vector<double> latest_batches(const iceberg::TableMetadata& metadata) {
  std::vector<double> batches;
  const iceberg::Snapshot* snapshot = metadata.head();
  while (snapshot != nullptr && batches.size() <= kMostBaselineBatches) {
    const iceberg::Snapshot* parent = metadata.parent_of(*snapshot);
    const int64_t rows = parent != nullptr ? batch_rows(metadata, *snapshot, *parent) : 0;
    if (rows > 0) batches.push_back(static_cast<double>(rows));
    snapshot = parent;
  }
  return batches;
}

Finding compare_with_baseline(const project::Check& check, double rows, std::span<const double> baseline) {
  const auto count = static_cast<double>(baseline.size());
  const double mean = std::reduce(baseline.begin(), baseline.end()) / count;
  double squares = 0;
  for (const double earlier : baseline) squares += (earlier - mean) * (earlier - mean);
  const double deviation = std::max({std::sqrt(squares / (count - 1)), mean * kLeastDeviationShare, 1.0});
  const double distance = std::abs(rows - mean) / deviation;
  return measured(check, distance,
                  std::format("a batch of {}, {:.1f} standard deviations from the mean of {} of the {} before it",
                              format_count(std::llround(rows), "row"), distance, format_count(std::llround(mean)),
                              baseline.size()));
}

}  // namespace

Assessment assess(const project::Volume& /*measure*/, const project::Check& check, CheckedTable& table) {
  if (table.metadata() == nullptr) throw Error(ErrorKind::kUnsupported, "a view has no batches");
  const iceberg::TableMetadata& metadata = *table.metadata();
  std::vector<double> batches = latest_batches(metadata);
  if (table.published() != nullptr && batch_rows(metadata, *metadata.head(), *table.published()) <= 0) {
    const bool is_emptied = table.name().space == project::kGold && !table.keeps_files();
    if (!is_emptied) return Finding{.detail = "no new batch"};
    batches.insert(batches.begin(), 0);
  }
  if (batches.size() <= kFewestBaselineBatches) {
    return Finding{
        .detail = std::format("no baseline yet: it takes {} batches after the first load", kFewestBaselineBatches)};
  }
  return compare_with_baseline(check, batches.front(), std::span(batches).subspan(1));
}

}  // namespace tarn::quality
