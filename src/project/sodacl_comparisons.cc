#include "project/sodacl_comparisons.h"

#include <algorithm>
#include <format>

#include "base/sql_text.h"
#include "base/text.h"
#include "project/check_sql.h"
#include "project/sodacl_levels.h"
#include "project/sodacl_metric.h"

namespace tarn::project {
namespace {

/// In SodaCL a row is spared only if all its columns are null, where a Reference spares it for one.
std::string unmatched_rows_query(const SodaDataset& dataset, std::span<const SodaName> columns,
                                 const SodaDataset& other, std::span<const SodaName> other_columns, bool must_exist) {
  std::vector<std::string> filled;
  std::vector<std::string> equal;
  for (size_t i = 0; i < columns.size(); ++i) {
    filled.push_back(std::format("checked.{} IS NOT NULL", columns[i].sql()));
    equal.push_back(std::format("checked.{} = other.{}", columns[i].sql(), other_columns[i].sql()));
  }
  return std::format("SELECT checked.* FROM {} AS checked {} JOIN {} AS other ON {} WHERE {}", dataset.sql(),
                     must_exist ? "ANTI" : "SEMI", other.sql(), sql_all(equal), sql_any(filled));
}

std::string rows_aggregate(std::string_view condition, Scale scale) {
  const std::string count = std::format("count(*) FILTER (WHERE {})", condition);
  return scale == Scale::kCount ? count : std::format("100.0 * {} / greatest(count(*), 1)", count);
}

/// Empty for a measure that takes a query.
std::string as_aggregate(const Measure& measure) {
  if (std::holds_alternative<RowCount>(measure)) return "count(*)";
  if (const auto* aggregate = std::get_if<Aggregate>(&measure)) return aggregate->expression;
  if (const auto* rows = std::get_if<FailingRows>(&measure)) return rows_aggregate(rows->condition, rows->scale);
  if (const auto* nulls = std::get_if<NullRows>(&measure)) {
    return rows_aggregate(quote_identifier(nulls->column) + " IS NULL", nulls->scale);
  }
  if (const auto* freshness = std::get_if<Freshness>(&measure)) {
    return std::format("epoch(max({}))", quote_identifier(freshness->column));
  }
  return "";
}

std::string as_query(const Measure& measure, const SodaDataset& dataset) {
  if (const std::string aggregate = as_aggregate(measure); !aggregate.empty()) {
    return std::format("SELECT {} FROM {}", aggregate, dataset.sql());
  }
  const auto* duplicates = std::get_if<Duplicates>(&measure);
  if (duplicates == nullptr) refuse_sodacl("this metric cannot be compared between tables");
  std::vector<std::string> filled;
  for (const std::string& expression : duplicates->expressions) filled.push_back(expression + " IS NOT NULL");
  const std::string count =
      duplicates->scale == Scale::kCount
          ? "count(*)"
          : std::format("100.0 * count(*) / (SELECT greatest(count(*), 1) FROM {})", dataset.sql());
  return std::format("SELECT {} FROM (SELECT 1 FROM {} WHERE {} GROUP BY {} HAVING count(*) > 1)", count, dataset.sql(),
                     sql_all(filled), join(duplicates->expressions, ", "));
}

QueryValue difference_of_queries(std::string_view target, std::string_view source, bool is_percent) {
  return {std::format(
      "SELECT {} FROM (SELECT ({}) AS here, ({}) AS there)",
      is_percent ? "CASE WHEN here = there THEN 0 ELSE 100 * abs(here - there) / abs(there) END" : "abs(here - there)",
      target, source)};
}

/// The source's own metric, for a column that has another name there.
SodaMetric source_metric(SodaItem& item, const SodaMetric& metric) {
  const auto text = item.reader().text(item.key("source metric"));
  if (!text) return metric;
  return with_context("in `source metric`", [&] {
    SodaLine line(*text);
    SodaMetric own = line.metric();
    line.expect_end();
    return own;
  });
}

}  // namespace

Check read_soda_reference(SodaItem& item, SodaLine& rest, const SodaDataset& dataset) {
  const std::vector<SodaName> columns = rest.names();
  const bool must_exist = !rest.accept("must not exist in");
  if (must_exist) rest.expect("must exist in");
  const SodaDataset other{.table = item.table(rest.name())};
  const std::vector<SodaName> other_columns = rest.names();
  rest.expect_end();
  if (columns.size() != other_columns.size()) refuse_sodacl("both tables need the same number of columns");

  Check check = soda_check(item, dataset, read_soda_levels(item, rest, "when", above(0)), {});
  if (must_exist && columns.size() == 1 && columns[0].is_simple() && other_columns[0].is_simple()) {
    check.measure = Reference{{columns[0].text()}, other.table, {other_columns[0].text()}};
    check.filter = dataset.filter;
  } else {
    check.measure = QueryRows{unmatched_rows_query(dataset, columns, other, other_columns, must_exist)};
  }
  for (const SodaName& column : columns) check.columns.push_back(column.parts.front());
  return check;
}

Check read_soda_cross_check(SodaItem& item, SodaLine& rest, const SodaDataset& dataset) {
  const SodaDataset other = item.dataset(rest);
  if (rest.accept("in")) refuse_sodacl("tarn has one data source; name the other table as `namespace.table`");
  rest.expect_end();
  Check check = soda_check(item, dataset, {.fail = SodaThreshold{above(0)}},
                           Reconciliation{"count(*)", other.table, "count(*)", other.filter});
  check.filter = dataset.filter;
  return check;
}

Check read_soda_reconciliation(SodaItem& item, const SodaMetric& metric, SodaLine& rest, SodaDataset target,
                               SodaDataset source) {
  if (metric.name == "rows" || metric.name == "schema") {
    refuse_sodacl("tarn reconciles metrics only; compare rows with a `failed rows` query that uses EXCEPT");
  }
  const SodaLevels levels = read_soda_levels(item, rest, "when diff");
  const bool is_percent = levels.any_in(SodaThreshold::Unit::kPercent);
  if (is_percent && !levels.all_in(SodaThreshold::Unit::kPercent)) {
    refuse_sodacl("`warn` and `fail` must both be percentages, or neither");
  }
  levels.expect_times(metric.name == "freshness");
  Check check = soda_check(item, target, levels, {});
  check.columns = soda_metric_columns(metric);

  if (item.has("source query") || item.has("target query")) {
    if (!item.has("source query") || !item.has("target query")) {
      refuse_sodacl("it needs both `source query` and `target query`");
    }
    check.measure = difference_of_queries(item.query("target query"), item.query("source query"), is_percent);
    return check;
  }
  const std::string filter = item.sql("filter");
  for (SodaDataset* side : {&target, &source}) side->filter = sql_all({{side->filter, filter}});
  const Measure here = read_soda_metric(item, metric, target.table);
  const Measure there = read_soda_metric(item, source_metric(item, metric), source.table);
  if (as_aggregate(here).empty() || as_aggregate(there).empty()) {
    check.measure = difference_of_queries(as_query(here, target), as_query(there, source), is_percent);
    return check;
  }
  using enum Reconciliation::Comparison;
  check.measure = Reconciliation{as_aggregate(here), source.table, as_aggregate(there), source.filter,
                                 is_percent ? kPercentDifference : kDifference};
  check.filter = target.filter;
  return check;
}

std::optional<SodaDataset> read_soda_side(SodaItem& item, const YamlNode& side) {
  const YamlNode* name = side.kind == YamlNode::Kind::kMap ? side.find("dataset") : &side;
  if (name == nullptr || name->kind != YamlNode::Kind::kScalar) {
    item.reader().refuse(side, std::format("`{}` must name one table, as in `{{dataset: orders}}`", side.key));
    return std::nullopt;
  }
  std::optional<SodaDataset> dataset;
  SodaItem keys(name->written, side, item.checks(), item.declared());
  keys.read([&](SodaLine line) {
    keys.key("dataset");
    keys.key("datasource");
    SodaDataset named = keys.dataset(line);
    line.expect_end();
    named.filter = sql_all({{named.filter, keys.sql("filter")}});
    dataset = std::move(named);
  });
  return dataset;
}

}  // namespace tarn::project
