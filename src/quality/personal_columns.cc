#include "quality/personal_columns.h"

#include <re2/re2.h>

#include <algorithm>
#include <format>

#include "iceberg/view_metadata.h"
#include "model/origins.h"
#include "project/guarding_tags.h"
#include "project/name_words.h"
#include "project/table_names.h"

namespace tarn::quality {
namespace {

/// The paths in one table that hold personal data. `*` is all of them.
class PersonalPaths {
 public:
  PersonalPaths(const observe::RunContext& run, const catalog::TableName& table) {
    for (const project::TableConfig& source : run.project.tables) {
      if (std::ranges::contains(project::tables_of_source(source.name), table)) add_source(source);
    }
    for (const project::ModelConfig& model : run.project.models) {
      if (project::gold_table(model.name) == table) add_tagged(model.settings.properties);
    }
    if (const project::ExternalTable* external = run.project.find_external(table)) {
      add_tagged(external->settings.properties);
    }
    if (const auto stored = run.lake.catalog.load(table)) {
      add_tagged(stored->metadata->properties);
    } else if (const auto view = run.lake.catalog.load_view(table)) {
      add_tagged(view->metadata->properties);
    }
    // A rejected row may hold any column.
    if (table.space == project::kQuarantine && !paths_.empty()) paths_.emplace_back(model::kEveryColumn);
  }

  void add_tagged(const iceberg::Properties& properties) {
    static const RE2 tag(R"((?s)tarn\.(?:tag|column-tag\.([^.]+))\.(.+))");
    for (const auto& [key, value] : properties) {
      std::string column;
      std::string name;  // after the path inside the column, if any: a tag's own name may have dots too
      if (RE2::FullMatch(key, tag, &column, &name) && project::is_guarding_tag(name, value)) {
        paths_.push_back(column.empty() ? model::kEveryColumn : project::words_of(column));
      }
    }
  }

  /// Whether it is one of them, lies in one, or has one inside.
  bool touch(const std::string& path) const {
    const std::string words = project::words_of(path);
    return std::ranges::any_of(paths_, [&](const std::string& personal) {
      return personal == model::kEveryColumn || words == model::kEveryColumn || personal == words ||
             personal.starts_with(words + '.') || words.starts_with(personal + '.');
    });
  }

 private:
  void add_source(const project::TableConfig& source) {
    add_tagged(source.settings.properties);
    for (const project::PiiRule& rule : source.pii) {
      if (rule.pii == project::Pii::kTokenize) paths_.push_back(project::words_of(rule.path));
    }
    for (const project::ColumnConfig& column : source.columns) {
      if (!touch(column.name)) continue;
      for (const std::string& earlier : column.renamed_from) paths_.push_back(project::words_of(earlier));
    }
  }

  std::vector<std::string> paths_;
};

model::Origins origins_of_checked(const CheckedTable& table) {
  if (const iceberg::TableMetadata* metadata = table.metadata()) {
    return model::Origins::of_snapshot(*metadata, metadata->head());
  }
  catalog::Catalog& catalog = table.run().lake.catalog;
  const auto view = catalog.load_view(table.name());
  return view ? model::Origins::of_view(catalog, *view) : model::Origins();
}

}  // namespace

std::optional<std::string> personal_origin(const CheckedTable& table, const std::string& column) {
  PersonalPaths own(table.run(), table.name());
  if (table.metadata() != nullptr) own.add_tagged(table.metadata()->properties);
  if (own.touch(column)) return std::format("{}.{}", table.name().full(), column);
  for (const model::Origin& origin : origins_of_checked(table).of_column(column)) {
    if (PersonalPaths(table.run(), origin.table).touch(origin.path)) {
      return std::format("{}.{}", origin.table.full(), origin.path);
    }
  }
  return std::nullopt;
}

}  // namespace tarn::quality
