#pragma once

#include <expected>
#include <map>
#include <string>
#include <vector>

#include "model/model_tracer.h"

namespace tarn::pipeline {

/// What each table of a project and its catalog is made from, by the project's files as they are now.
class ProjectLineage {
 public:
  /// Throws kProject if the models are wrong.
  ProjectLineage(const project::Project& project, const table::Lake& lake);
  ProjectLineage(const ProjectLineage&) = delete;
  ProjectLineage& operator=(const ProjectLineage&) = delete;
  ~ProjectLineage() = default;

  /// Built or not.
  std::vector<catalog::TableName> tables() const;
  /// Whether it is a model, or a layer of a source table.
  bool is_declared(const catalog::TableName& name) const;
  bool is_view(const catalog::TableName& name) const;

  // These read no table, and take any name.
  std::vector<catalog::TableName> inputs_of(const catalog::TableName& name) const;
  std::vector<catalog::TableName> readers_of(const catalog::TableName& name) const;

  /// Or why they cannot be told. The reference is good as long as this object.
  const std::expected<observe::TableLineage, Error>& columns_of(const catalog::TableName& name);

 private:
  struct Entry {
    const project::TableConfig* source = nullptr;
    const model::Model* model = nullptr;
    std::vector<catalog::TableName> inputs;
    std::vector<catalog::TableName> readers;
  };

  const Entry& entry(const catalog::TableName& name) const;
  observe::TableLineage trace(const catalog::TableName& name);

  table::Lake lake_;
  std::vector<model::Model> models_;
  model::ModelTracer tracer_;
  std::map<catalog::TableName, Entry> entries_;
  std::map<catalog::TableName, std::expected<observe::TableLineage, Error>> traced_;
};

}  // namespace tarn::pipeline
