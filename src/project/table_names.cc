#include "project/table_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace tarn::project {

bool is_pipeline_table(const Project& project, const catalog::TableName& table) {
  const auto is_it = [&](const catalog::TableName& own) { return equal_ignoring_case(own.full(), table.full()); };
  return std::ranges::any_of(
             project.tables,
             [&](const auto& source) { return std::ranges::any_of(tables_of_source(source.name), is_it); }) ||
         std::ranges::any_of(project.models, [&](const auto& model) { return is_it(gold_table(model.name)); });
}

bool is_reserved_namespace(std::string_view space) {
  constexpr auto kReserved =
      std::to_array<std::string_view>({kState, kOps, "information_schema", "pg_catalog", "main", "system", "temp"});
  return std::ranges::contains(kReserved, lower_case(space.substr(0, space.find('.'))));
}

}  // namespace tarn::project
