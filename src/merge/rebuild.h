#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "iceberg/filter.h"
#include "iceberg/table_metadata.h"

namespace tarn::merge {

/// The summary key of a snapshot that a rebuild made.
constexpr std::string_view kRebuiltKey = "tarn.rebuilt";

/// Ingest hours, as YYYYMMDDHH, with both ends.
struct HourRange {
  int64_t first = 0;
  int64_t last = std::numeric_limits<int64_t>::max();

  bool contains(int64_t hour) const { return first <= hour && hour <= last; }
  /// For the rows of a table that has `_ingest_hour`.
  iceberg::Filter filter_for(const iceberg::Schema& schema) const;
  /// Throws kUsage if retention may have dropped events of these hours.
  void check_none_dropped(const iceberg::TableMetadata& bronze) const;
};

/// Has a merge take again what it has taken before, whatever silver now holds.
struct Rebuild {
  /// Only the rows that landed in these hours or, in a table with a key, all events of their keys.
  std::optional<HourRange> hours;
};

}  // namespace tarn::merge
