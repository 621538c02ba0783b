#pragma once

#include <optional>

#include "merge/rebuild.h"
#include "pipeline/repair.h"

namespace tarn::pipeline {

/// A step that builds one of the project's silver tables or models again from the layer before it. Only a silver table
/// takes `hours`.
StepBody rebuilding(const catalog::TableName& table, const std::optional<merge::HourRange>& hours);

/// Whether what the branch `held` has is a rebuild's result, which an ordinary step would not make again.
bool holds_a_rebuild(const catalog::Table& table);

}  // namespace tarn::pipeline
