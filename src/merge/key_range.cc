#include "merge/key_range.h"

#include <utility>

#include "project/added_columns.h"

namespace tarn::merge {
namespace {

/// The lowest or highest value that a column can have in any of the files, if their statistics say.
std::optional<iceberg::Value> bound_of(const FileSet& files, std::string_view column, bool upper) {
  const iceberg::Field& field = *files.metadata().schema().find(column);
  std::optional<iceberg::Value> outermost;
  for (size_t i = 0; i < files.file_count(); ++i) {
    const iceberg::ColumnStats* stats = files.file(i).stats(field.id);
    if (stats == nullptr) return std::nullopt;
    const auto& bytes = upper ? stats->upper_bound : stats->lower_bound;
    if (!bytes) return std::nullopt;
    iceberg::Value bound = iceberg::value_from_bytes(field.type, *bytes);
    if (!outermost || (iceberg::compare(bound, *outermost) > 0) == upper) outermost = std::move(bound);
  }
  return outermost;
}

}  // namespace

iceberg::Filter key_range_of(const FileSet& changes, std::span<const std::string> key, const iceberg::Schema& schema) {
  iceberg::Filter range{.op = iceberg::FilterOp::kAnd};
  for (const std::string& name : key) {
    for (const bool upper : {false, true}) {
      const auto op = upper ? iceberg::FilterOp::kLessOrEqual : iceberg::FilterOp::kGreaterOrEqual;
      if (auto bound = bound_of(changes, name, upper)) range.children.push_back({op, schema.find(name)->id, {*bound}});
    }
  }
  return range.children.empty() ? iceberg::Filter() : range;
}

std::optional<std::string> earliest_position_of(const FileSet& changes, std::string_view last_snapshot) {
  const auto bound = bound_of(changes, project::kPositionColumn, false);
  if (!bound || std::get<std::string>(*bound) <= last_snapshot) return std::nullopt;
  return std::get<std::string>(*bound);
}

std::optional<std::string> latest_position_of(const iceberg::DataFile& stats, const iceberg::Schema& schema) {
  const iceberg::ColumnStats* position = stats.stats(schema.find(project::kPositionColumn)->id);
  return position != nullptr ? position->upper_bound : std::nullopt;
}

}  // namespace tarn::merge
