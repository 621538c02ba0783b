#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string_view>

#include "observe/table_lineage.h"
#include "project/project.h"

// Tables and files as OpenLineage's datasets, with their facets.
namespace tarn::observe {

constexpr std::string_view kLineageProducer = "pkg:generic/tarn";

/// `fields`, marked as following one version of a standard facet's schema, such as "SQLJobFacet" and "1-1-0".
nlohmann::ordered_json lineage_facet(std::string_view schema, std::string_view version, nlohmann::ordered_json fields);

/// The datasets of one step.
class LineageDatasets {
 public:
  LineageDatasets(const project::Project& project, const StepLineage& step) : project_(project), step_(step) {}

  /// Only its namespace and name.
  nlohmann::ordered_json identify(const TableState& table) const;
  nlohmann::ordered_json describe(const TableState& table) const;
  nlohmann::ordered_json describe_output(const StepLineage::Output& output) const;
  /// As the input of its checks.
  nlohmann::ordered_json describe_checked(const TableState& table, std::span<const CheckResult> checks) const;

 private:
  nlohmann::ordered_json input_fields(std::span<const sql::ColumnInput> inputs, bool is_masking) const;
  nlohmann::ordered_json column_lineage(const TableLineage& lineage) const;

  const project::Project& project_;
  const StepLineage& step_;
};

}  // namespace tarn::observe
