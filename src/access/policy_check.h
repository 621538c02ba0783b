#pragma once

#include <string>
#include <vector>

#include "project/project.h"
#include "table/lake.h"

namespace tarn::access {

/// Throws kProject, with its line, for a mask or a row filter that is not one SQL expression.
void check_policy_syntax(const project::Policy& policy);

/// Likewise for one that does not fit a table of the lake. Gives a warning for each rule that selects nothing yet, and
/// for each table that is closed to a role in spite of a grant.
std::vector<std::string> check_policy(const project::Project& project, const table::Lake& lake);

/// Every table and view that a policy can be about.
std::vector<catalog::TableName> governed_tables(catalog::Catalog& catalog);

}  // namespace tarn::access
