#pragma once

#include <optional>
#include <string>

#include "project/sodacl_item.h"

namespace tarn::project {

/// When a check fails, and when it warns.
struct SodaLevels {
  std::optional<SodaThreshold> fail;
  std::optional<SodaThreshold> warn;

  bool any_in(SodaThreshold::Unit unit) const { return (fail && fail->unit == unit) || (warn && warn->unit == unit); }
  bool all_in(SodaThreshold::Unit unit) const { return (!fail || fail->unit == unit) && (!warn || warn->unit == unit); }
  /// Refuses times, or else anything but times.
  void expect_times(bool are_times) const;
};

/// The threshold that ends a line, or else those of the keys `fail` and `warn`, which start with `lead`. `otherwise`
/// is when a check with neither fails; without it, such a check is refused.
SodaLevels read_soda_levels(SodaItem& item, SodaLine& rest, std::string_view lead = "when",
                            const std::optional<Range>& otherwise = {});

/// A check with the item's place and name, and these levels.
Check soda_check(SodaItem& item, const SodaDataset& dataset, const SodaLevels& levels, Measure measure);

}  // namespace tarn::project
