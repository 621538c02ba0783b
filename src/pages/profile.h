#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "project/project.h"
#include "table/lake.h"

namespace tarn::pages {

struct CommonValue {
  std::string value;
  double share = 0;  // of all rows
};

/// What is absent is not known, or is withheld.
struct ColumnProfile {
  std::optional<int64_t> nulls;
  std::optional<std::string> least;
  std::optional<std::string> greatest;
  bool is_exact = true;             // of those three
  std::optional<int64_t> distinct;  // among the sampled rows
  bool is_distinct_counted = true;  // and not estimated
  std::vector<CommonValue> common;  // the commonest first
};

struct Profile {
  int64_t sampled_rows = 0;
  bool is_whole = true;  // the sample is all the rows that the table has
  std::map<iceberg::FieldId, ColumnProfile> columns;
};

/// Of `main`, from its manifests and the samples of a bounded number of its files, which this machine caches. It has no
/// value of the `withheld` columns.
Profile profile_table(const project::Project& project, const table::Lake& lake, const catalog::Table& table,
                      const std::set<iceberg::FieldId>& withheld);

/// Whether an erasure has reached the table since it was loaded. Whoever has stored any of its values asks this
/// afterwards, since the erasure may have looked for them before.
bool is_overtaken_by_erasure(catalog::Catalog& catalog, const catalog::Table& table);

}  // namespace tarn::pages
