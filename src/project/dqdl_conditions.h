#pragma once

#include <optional>
#include <string>

#include "project/check.h"
#include "project/dqdl_parser.h"

// What DQDL's conditions mean. Its `between` leaves both ends out.
namespace tarn::project {

/// Has `check` fail unless its measure meets the condition. With `measures_rest`, the condition is of the fraction of
/// rows that pass, and the measure is the percentage that do not.
void demand(Check& check, const DqdlCondition& condition, bool measures_rest, Problems& problems);

/// SQL that is true where `expression` meets the condition. A null meets only a list that has NULL, and a negated list
/// that lacks it. With a `kind`, each operand must be of it.
std::string value_condition(const std::string& expression, const DqdlCondition& condition,
                            std::optional<DqdlOperand::Kind> kind, const Place& place, Problems& problems);

}  // namespace tarn::project
