#pragma once

#include <map>
#include <optional>

#include "govern/subjects.h"
#include "maintain/purge.h"

namespace tarn::pipeline {

/// Purges the vault of the subjects' values, but for those whose tokens a file of any table still has. In a dry run,
/// `going` has the traces that would have gone by now, or none for a table that would have been built again.
void erase_from_vault(const observe::RunContext& run, const govern::Subjects& subjects, int64_t since_hour,
                      const std::map<catalog::TableName, std::optional<maintain::Traces>>* going,
                      maintain::PurgedTables& purged);

}  // namespace tarn::pipeline
