#pragma once

#include <optional>
#include <vector>

#include "access/subject.h"
#include "model/model_graph.h"
#include "pages/facts.h"
#include "pages/markdown.h"
#include "pipeline/table_health.h"

namespace tarn::pipeline {

/// The tables and views that have a page, by name, whether or not they are built.
std::vector<pages::IndexEntry> list_datasets(const project::Project& project);

/// Gathers what pages say, with no regard to who asks.
class PageFacts {
 public:
  /// What the arguments refer to must outlive it. `decided` is the catalog that subjects are from.
  PageFacts(const project::Project& project, const table::Lake& lake, catalog::Catalog& decided)
      : project_(project), lake_(lake), decided_(decided) {}

  /// All but the columns and the recent readers. `table` has no snapshot if it is a view, or is not built.
  pages::Facts describe(const access::Subject& subject, const catalog::Table& table, const LakeHealth& health);

  /// Only a profile reads files. Bronze, quarantine and `ops` have none.
  pages::Columns columns_of(const access::Subject& subject, const catalog::Table& table, bool with_profile) const;

 private:
  void add_lineage(pages::Facts& facts, const catalog::TableName& name);

  const project::Project& project_;
  table::Lake lake_;
  catalog::Catalog& decided_;
  std::optional<std::vector<model::Model>> models_;
  bool knows_models_ = true;  // false if they do not fit the lake
};

}  // namespace tarn::pipeline
