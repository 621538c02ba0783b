#include "project/external_table.h"

#include <algorithm>
#include <array>
#include <format>

#include "project/settings.h"
#include "project/table_names.h"

namespace tarn::project {

std::optional<ExternalTable> read_external_table(ValueReader& reader, const YamlNode& file, const YamlNode& defaults,
                                                 const Project& project) {
  const YamlNode& named = *file.find("external");
  const std::string text = reader.text(&named).value_or("");
  const size_t dot = text.rfind('.');
  if (dot == std::string::npos || dot == 0 || dot + 1 == text.size()) {
    reader.refuse_value(named, "a table's full name, such as marts.orders");
    return std::nullopt;
  }
  ExternalTable table{.name = {text.substr(0, dot), text.substr(dot + 1)}, .file = file.place.file};
  if (is_reserved_namespace(table.name.space) || is_pipeline_table(project, table.name)) {
    reader.refuse(named,
                  std::format("`{}` is tarn's to write; `external` names a table of another engine", named.written));
    return std::nullopt;
  }
  if (const ExternalTable* earlier = project.find_external(table.name)) {
    reader.refuse(named, std::format("{} declares this table too; keep one", earlier->file));
    return std::nullopt;
  }

  constexpr auto kSharedDefaults = std::to_array<std::string_view>({"owner", "domain", "runbook", "tags"});
  YamlNode shared = defaults;
  std::erase_if(shared.children,
                [&](const YamlNode& entry) { return !std::ranges::contains(kSharedDefaults, entry.key); });
  table.settings = read_settings(reader, merge_nodes(std::move(shared), file), {}, WriteMode::kCopyOnWrite);
  for (const YamlNode& column : reader.items(file.find("schema"))) {
    if (column.find("name") == nullptr)
      reader.refuse(column, "each of `schema` needs a `name`, as in {name: email, tags: {confidentiality: pii}}");
    const std::string name = reader.filled_text(column.find("name"), "a column's name").value_or("");
    read_tags(reader, column.find("tags"), std::format("tarn.column-tag.{}.", name), table.settings.properties);
  }
  table.runs_upkeep = reader.choice<bool>(file.find("upkeep"), {{"auto", true}, {"manual", false}}).value_or(true);
  return table;
}

}  // namespace tarn::project
