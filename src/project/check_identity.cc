#include "project/check_identity.h"

#include <type_traits>

#include "iceberg/json.h"

namespace tarn::project {
namespace {

using iceberg::Json;

struct MeasureIdentity {
  template <typename Plain>
    requires std::is_empty_v<Plain>
  Json operator()(const Plain& /*measure*/) const {
    return {};
  }
  Json operator()(const FailingRows& measure) const {
    const auto& [condition, among, scale] = measure;
    return Json::array({condition, among, scale});
  }
  Json operator()(const NullRows& measure) const {
    const auto& [column, scale] = measure;
    return Json::array({column, scale});
  }
  Json operator()(const Aggregate& measure) const { return measure.expression; }
  Json operator()(const Duplicates& measure) const {
    const auto& [expressions, counted, skips_nulls, scale] = measure;
    return Json::array({expressions, counted, skips_nulls, scale});
  }
  Json operator()(const Freshness& measure) const { return measure.column; }
  Json operator()(const Reference& measure) const {
    const auto& [columns, table, other_columns, filter, scale] = measure;
    return Json::array({columns, table.full(), other_columns, filter, scale});
  }
  Json operator()(const QueryValue& measure) const { return measure.query; }
  Json operator()(const QueryRows& measure) const { return measure.query; }
  Json operator()(const Reconciliation& measure) const {
    const auto& [expression, table, other_expression, filter, comparison] = measure;
    return Json::array({expression, table.full(), other_expression, filter, comparison});
  }
  Json operator()(const SchemaFaults& measure) const {
    const auto& [required, forbidden, typed, placed, allows_others] = measure;
    Json parts = Json::array({required, forbidden, allows_others});
    for (const auto& [column, types] : typed) parts.push_back(Json::array({column, types}));
    for (const auto& [column, index] : placed) parts.push_back(Json::array({column, index}));
    return parts;
  }
  Json operator()(const LeakedPii& measure) const {
    const auto& [column, kinds, scale] = measure;
    return Json::array({column, kinds, scale});
  }
  Json operator()(const JudgedRows& measure) const {
    const auto& [column, rule, sample_rows, budget_tokens, scale] = measure;
    return Json::array({column, rule, sample_rows, budget_tokens, scale});
  }
  Json operator()(const FailedParts& measure) const {
    Json parts = Json::array();
    for (const Check& part : measure.parts) parts.push_back(describe_exactly(part));
    return parts;
  }
};

Json range_identity(const std::optional<Range>& range) {
  if (!range) return {};
  const auto bound = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  return Json::array(
      {bound(range->low), bound(range->high), range->includes_low, range->includes_high, range->is_negated});
}

}  // namespace

std::string describe_exactly(const Check& check) {
  return iceberg::dump_json(
      Json::array({check.measure.index(), std::visit(MeasureIdentity(), check.measure), range_identity(check.fail_when),
                   range_identity(check.warn_when), check.filter}));
}

}  // namespace tarn::project
