#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "observe/health.h"
#include "observe/run_context.h"
#include "pipeline/selection.h"

// Keeps the stored pages of datasets up to date.
namespace tarn::pipeline {

struct WrittenPages {
  std::map<catalog::TableName, std::string> locations;
  std::string index;                 // its location
  std::vector<std::string> removed;  // those of datasets that are gone, and outdated ones that could not be replaced
  std::vector<Error> problems;       // one page's does not stop the others
};

/// Writes the pages of these datasets. With none, or if the project has changed since the index was written, it writes
/// them all and the index.
WrittenPages write_pages(const project::Project& project, const table::Lake& lake, const observe::Health& health,
                         std::set<catalog::TableName> datasets);

/// Ends a recorded run, which found the health `before` and left it `after`. It does not throw, and gives warnings.
std::vector<std::string> refresh_pages(const observe::RunContext& run, std::span<const Step> steps,
                                       const observe::RunReport& report, const observe::Health& before,
                                       const observe::Health& after);

/// For an erasure, once the tables are clean: removes their samples, and replaces the pages that they have.
void erase_from_pages(const observe::RunContext& run, const std::set<catalog::TableName>& tables);

}  // namespace tarn::pipeline
