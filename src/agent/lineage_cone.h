#pragma once

#include <string>

#include "api/sight.h"

// The edges that lead to one node, and those that lead on from it, as `upstream` and `downstream`. The nearest come
// first, and a walk ends at what the caller may not see.
namespace tarn::agent {

api::Json table_cone(api::Sight& sight, const api::Seen& table);
/// Throws kNotFound if the caller has no such column.
api::Json column_cone(api::Sight& sight, const api::Seen& table, const std::string& column);

}  // namespace tarn::agent
