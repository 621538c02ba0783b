#include "project/sodacl_checks.h"

#include <cmath>
#include <format>

#include "project/check_sql.h"
#include "project/sodacl_comparisons.h"
#include "project/sodacl_levels.h"
#include "project/sodacl_metric.h"
#include "project/sodacl_schema.h"

namespace tarn::project {
namespace {

constexpr double kAnomalousSigmas = 3;

/// Soda rounds a percentage to two places before it compares it. These are the numbers that round into `range`.
Range before_rounding(const Range& range) {
  const auto rounds_into = [](double value, const Range& side) {
    return side.contains(parse_number(std::format("{:.2f}", value)).value_or(value));
  };
  // Halfway between the last hundredth on one side of the bound and the first on the other.
  const auto edge = [](double bound, const Range& side, double outward) {
    const double nearest = std::round(bound * 100);
    return (nearest + (side.contains(nearest / 100) ? outward : -outward)) / 100;
  };
  Range unrounded = range;
  if (range.low) {
    const Range side{.low = range.low, .includes_low = range.includes_low};
    unrounded.low = edge(*range.low, side, -0.5);
    unrounded.includes_low = rounds_into(*unrounded.low, side);
  }
  if (range.high) {
    const Range side{.high = range.high, .includes_high = range.includes_high};
    unrounded.high = edge(*range.high, side, 0.5);
    unrounded.includes_high = rounds_into(*unrounded.high, side);
  }
  return unrounded;
}

/// As in Soda, a query says for itself which rows it reads.
void apply_soda_filters(SodaItem& item, const SodaDataset& dataset, Check& check) {
  const Measure& measure = check.measure;
  if (std::holds_alternative<QueryValue>(measure) || std::holds_alternative<QueryRows>(measure)) return;
  if (std::holds_alternative<Volume>(measure) || std::holds_alternative<Completeness>(measure)) {
    if (!dataset.filter.empty()) refuse_sodacl("it is about a whole table, and takes no filter");
    return;
  }
  check.filter = sql_all({{dataset.filter, item.sql("filter")}});
}

Check read_failed_rows(SodaItem& item, SodaLine& rest, const SodaDataset& dataset) {
  const std::string condition = item.sql("fail condition");
  const std::string query = item.query("fail query");
  if (condition.empty() == query.empty()) {
    refuse_sodacl("it needs either `fail condition` or `fail query` below it");
  }
  rest.expect_end();
  const SodaLevels levels = read_soda_levels(item, rest, "when", above(0));
  levels.expect_times(false);
  if (levels.any_in(SodaThreshold::Unit::kPercent)) refuse_sodacl("it counts rows, so its threshold takes no `%`");
  Check check = soda_check(item, dataset, levels, query.empty() ? Measure(FailingRows{condition}) : QueryRows{query});
  apply_soda_filters(item, dataset, check);
  return check;
}

Check read_anomaly_check(SodaItem& item, SodaLine& rest, const SodaDataset& dataset) {
  if (!rest.accept("row_count")) refuse_sodacl("tarn finds anomalies of `row_count` only");
  rest.accept("< default");
  if (!rest.at_end()) refuse_sodacl("for a threshold of your own, write `volume_sigma < 4`");
  SodaLevels levels;
  const bool warns = item.reader().boolean(item.key("warn_only")).value_or(false);
  (warns ? levels.warn : levels.fail) = SodaThreshold{above(kAnomalousSigmas)};
  Check check = soda_check(item, dataset, levels, Volume());
  apply_soda_filters(item, dataset, check);
  return check;
}

Check read_metric_check(SodaItem& item, const SodaMetric& metric, SodaLine& rest, const SodaDataset& dataset) {
  Measure measure = read_soda_metric(item, metric, dataset.table);
  const bool is_users_own = item.has(metric.name + " query") || item.has(metric.name + " expression");
  SodaLevels levels = read_soda_levels(item, rest);
  levels.expect_times(std::holds_alternative<Freshness>(measure));
  if (!is_users_own && metric.name.ends_with("_percent")) {
    if (levels.fail) levels.fail->range = before_rounding(levels.fail->range);
    if (levels.warn) levels.warn->range = before_rounding(levels.warn->range);
  } else if (!is_users_own && metric.name.ends_with("_count") && levels.any_in(SodaThreshold::Unit::kPercent)) {
    item.checks().problems().warn(item.place(),
                                  std::format("`{}` is a count, and `%` does not change that", metric.name));
  }
  Check check = soda_check(item, dataset, levels, std::move(measure));
  check.columns = soda_metric_columns(metric);
  apply_soda_filters(item, dataset, check);
  return check;
}

std::vector<Check> read_soda_line(SodaItem& item, SodaLine& line, const SodaDataset& dataset) {
  if (line.accept("schema")) {
    line.expect_end();
    return read_soda_schema(item);
  }
  if (line.accept("failed rows")) return {read_failed_rows(item, line, dataset)};
  if (line.accept("values in")) return {read_soda_reference(item, line, dataset)};
  if (line.accept("row_count same as")) return {read_soda_cross_check(item, line, dataset)};
  if (line.accept("anomaly detection for") || line.accept("anomaly score for")) {
    return {read_anomaly_check(item, line, dataset)};
  }
  if (line.accept("group by") || line.accept("group evolution") || line.accept("distribution_difference")) {
    refuse_sodacl("tarn does not run this kind of check; write it as a `failed rows` query");
  }
  for (const std::string_view start :
       {"change for", "change percent", "change avg", "change min", "change max", "change same"}) {
    if (line.accept(start))
      refuse_sodacl("tarn does not run change-over-time checks; for row counts, use `volume_sigma < 3`");
  }
  const SodaMetric metric = line.accept("freshness using") ? SodaMetric{"freshness", {line.name()}} : line.metric();
  if (!line.accept("diff") && !item.has("source")) return {read_metric_check(item, metric, line, dataset)};

  if (!item.has("source")) refuse_sodacl("name the table to compare with below it, as in `source: orders`");
  if (item.key("source")->find("datasource") != nullptr) refuse_sodacl("tarn has one data source; remove `datasource`");
  const auto source = read_soda_side(item, *item.key("source"));
  return {read_soda_reconciliation(item, metric, line, dataset, source.value_or(dataset))};
}

}  // namespace

void read_soda_check(const YamlNode& node, const SodaDataset& dataset, const std::optional<SodaDataset>& source,
                     const SodaDeclarations& declared, CheckSet& checks) {
  const bool has_keys = node.kind == YamlNode::Kind::kMap && !node.children.empty();
  if (!has_keys && node.kind != YamlNode::Kind::kScalar) {
    checks.problems().add(node.place, "an item must be a check, such as `row_count > 0`");
    return;
  }
  const YamlNode& body = has_keys ? node.children.front() : node;
  if (node.children.size() > 1) {
    checks.problems().add(node.children[1].place, std::format("indent `{}` further, so that it belongs to `{}`",
                                                              node.children[1].key, body.key));
    return;
  }
  if (has_keys && body.key == "attributes") return;
  SodaItem item(has_keys ? body.key : node.written, body, checks, declared);
  item.read([&](SodaLine line) {
    if (has_keys && body.kind != YamlNode::Kind::kMap && body.kind != YamlNode::Kind::kNull) {
      refuse_sodacl("after its colon come lines of `key: value`, further indented");
    }
    if (!source) {
      for (Check& check : read_soda_line(item, line, dataset)) checks.add(dataset.table, std::move(check));
      return;
    }
    const SodaMetric metric = line.metric();
    line.accept("diff");
    checks.add(dataset.table, read_soda_reconciliation(item, metric, line, dataset, *source));
  });
}

}  // namespace tarn::project
