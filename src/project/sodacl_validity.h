#pragma once

#include <string>
#include <string_view>

#include "project/sodacl_item.h"

namespace tarn::project {

/// Which of a column's values are missing and which invalid, as conditions in SQL.
struct SodaValidity {
  std::string missing;  // beside null; empty if only null is
  std::string invalid;  // of a value that is not missing; empty if no rule is given
  bool null_is_invalid = false;
  std::string number;  // the column, or the number that its text stands for under a numeric `valid format`
};

enum class SodaRules { kMissing, kMissingAndValid };

/// From a check's own keys, and from those that `configurations for TABLE` has for the column.
SodaValidity read_soda_validity(SodaItem& item, const catalog::TableName& table, const SodaName& column,
                                SodaRules rules);

bool is_soda_validity_key(std::string_view key);

}  // namespace tarn::project
