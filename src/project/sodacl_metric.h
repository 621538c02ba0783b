#pragma once

#include "project/sodacl_item.h"

namespace tarn::project {

/// What a metric measures in `table`: one of SodaCL's, one of tarn's, or one that the check's keys define.
Measure read_soda_metric(SodaItem& item, const SodaMetric& metric, const catalog::TableName& table);

/// The columns among its arguments.
std::vector<std::string> soda_metric_columns(const SodaMetric& metric);

}  // namespace tarn::project
