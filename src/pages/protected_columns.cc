#include "pages/protected_columns.h"

#include <algorithm>
#include <ranges>

#include "access/treatments.h"
#include "base/text.h"
#include "project/guarding_tags.h"
#include "project/pii_rules.h"

namespace tarn::pages {
namespace {

/// A role that hides all that is tokenized or tagged in these tables, so that the policy's code follows it into models.
project::Role wary_role(std::span<const access::Subject> tables) {
  project::Role role;
  std::set<std::pair<std::string, std::string>> tags = {{"confidentiality", "pii"}};
  for (const access::Subject& table : tables) {
    tags.insert_range(table.table_tags());
    const project::TableConfig* source = table.source();
    for (const access::KnownField& field : table.fields()) {
      tags.insert_range(table.tags_of(field));
      for (const std::string& path : field.paths) {
        if (source != nullptr && project::pii_of(source->pii, path) != project::Pii::kNone)
          role.column_rules.push_back({.columns = {.pattern = table.name().full() + '.' + path}});
      }
    }
  }
  for (const auto& [key, value] : tags) {
    if (project::is_guarding_tag(key, value)) role.column_rules.push_back({.columns = {.tags = {{key, value}}}});
  }
  return role;
}

}  // namespace

std::set<iceberg::FieldId> protected_fields(const project::Project& project, catalog::Catalog& catalog,
                                            const access::Subject& subject) {
  const model::Origins origins = subject.origins();
  std::vector tables{subject};
  for (const catalog::TableName& input : origins.tables)
    tables.push_back(access::Subject::named(project, catalog, input));
  std::set<iceberg::FieldId> fields;
  const auto heed = [&](const project::Role& role) {
    fields.insert_range(access::treatments_for(project, catalog, role, subject, origins) | std::views::keys);
  };
  heed(wary_role(tables));
  std::ranges::for_each(project.policy.roles, heed);
  return fields;
}

}  // namespace tarn::pages
