#pragma once

#include <string>
#include <vector>

#include "project/project.h"
#include "sql/column_lineage.h"
#include "table/lake.h"

namespace tarn::pipeline {

enum class Direction { kUpstream, kDownstream };

/// A table, a column, some files or an exposure, and its neighbours further on in a walk.
struct LineageNode {
  struct Link {
    size_t node = 0;
    std::vector<sql::ColumnUse> uses;  // none between tables
  };

  catalog::TableName table;  // files have no namespace
  std::string column;
  std::string field;  // inside the column
  const project::Exposure* exposure = nullptr;
  std::vector<std::string> notes;
  std::vector<sql::ColumnInput> row_inputs;  // upstream of a column: those of its table, which are not walked
  std::vector<Link> links;
};

/// All that `subject` comes from or goes into, each once, with the subject first. That is a table, or `TABLE.COLUMN`.
/// Tables come from the project's files alone, but a model's columns need its inputs to exist. Throws kUsage, with the
/// nearest name, for a subject that names nothing.
std::vector<LineageNode> walk_lineage(const project::Project& project, const table::Lake& lake,
                                      const std::string& subject, Direction direction);

}  // namespace tarn::pipeline
