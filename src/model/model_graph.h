#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "project/project.h"
#include "project/table_names.h"

namespace tarn::model {

struct Model {
  const project::ModelConfig* config = nullptr;
  std::vector<catalog::TableName>
      inputs;  // the tables and views that its SQL reads, spelled as the project or catalog does
  std::vector<catalog::TableName> travelled_inputs;  // those of them that it reads with an AT clause
  std::vector<std::string> unseen_inputs;            // files and table functions, whose changes cannot be seen
  std::vector<catalog::View> views;                  // only from through_views()

  catalog::TableName table() const { return project::gold_table(config->name); }
};

/// The project's models, each after the ones it reads. Throws kProject, naming the file, for SQL that is not one
/// SELECT, a cycle, or a table that neither the project nor the catalog has.
std::vector<Model> order_models(const project::Project& project, catalog::Catalog& catalog);

}  // namespace tarn::model
