#include "model/readers.h"

#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "model/model_graph.h"
#include "project/table_names.h"

namespace tarn::model {
namespace {

std::string describe_reader(std::string reader, std::string_view owner, std::string_view url) {
  if (!owner.empty()) reader += std::format(", owned by {}", owner);
  if (!url.empty()) reader += std::format(", at {}", url);
  return "affects the " + reader;
}

}  // namespace

std::vector<std::string> describe_readers(const observe::RunContext& run, const catalog::TableName& table) {
  std::set<std::string> affected = {lower_case(table.full())};
  if (table.space == project::kSilver) affected.insert(lower_case(project::history_table(table.name).full()));
  const auto is_affected = [&](const std::string& name) { return affected.contains(lower_case(name)); };

  std::vector<std::string> lines;
  for (const Model& model : order_models(run.project, run.lake.catalog)) {
    if (std::ranges::none_of(model.inputs, is_affected, &catalog::TableName::full)) continue;
    affected.insert(lower_case(model.table().full()));
    const iceberg::Properties& properties = model.config->settings.properties;
    lines.push_back(describe_reader("model " + model.table().full(),
                                    properties.contains("owner") ? properties.at("owner") : "", ""));
  }
  for (const project::Exposure& exposure : run.project.exposures) {
    if (std::ranges::none_of(exposure.depends_on, is_affected)) continue;
    const std::string type = exposure.type.empty() ? "" : std::format(" ({})", exposure.type);
    lines.push_back(describe_reader(std::format("exposure {}{}", exposure.name, type), exposure.owner, exposure.url));
  }
  return lines;
}

}  // namespace tarn::model
