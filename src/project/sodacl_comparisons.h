#pragma once

#include "project/sodacl_item.h"

// SodaCL's checks of one table against another. Each takes what is left of its line.
namespace tarn::project {

/// After `values in`.
Check read_soda_reference(SodaItem& item, SodaLine& rest, const SodaDataset& dataset);

/// After `row_count same as`.
Check read_soda_cross_check(SodaItem& item, SodaLine& rest, const SodaDataset& dataset);

/// After `METRIC` and its `diff`, if it has one.
Check read_soda_reconciliation(SodaItem& item, const SodaMetric& metric, SodaLine& rest, SodaDataset target,
                               SodaDataset source);

/// A reconciliation's `source` or `target`: `TABLE`, or `{dataset: TABLE, filter: CONDITION}`. Nothing, and a problem,
/// if it is wrong.
std::optional<SodaDataset> read_soda_side(SodaItem& item, const YamlNode& side);

}  // namespace tarn::project
