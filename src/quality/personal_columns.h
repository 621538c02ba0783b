#pragma once

#include <optional>
#include <string>

#include "quality/checked_table.h"

namespace tarn::quality {

/// "silver.people.email", if the column is, holds or is made from one that is tokenized or tagged as sensitive.
std::optional<std::string> personal_origin(const CheckedTable& table, const std::string& column);

}  // namespace tarn::quality
