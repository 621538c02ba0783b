#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::pipeline {

/// How one silver table compares with its database's. Without a key, a changed row is one missing and one extra.
struct Reconciliation {
  std::string table;
  std::optional<Error> error;
  int64_t source_rows = 0;
  int64_t missing = 0;
  int64_t extra = 0;
  int64_t different = 0;
  int64_t rejected = 0;  // rows of the source that the contract does not accept, and that are not compared

  bool agrees() const { return !error && missing + extra + different + rejected == 0; }
};

/// Compares every value at one place in the source's log, while both go on changing. In a Rehearsal, silver is brought
/// to that place with no gate, and the source's rows pass through the table's contract. It changes nothing.
std::vector<Reconciliation> reconcile(const project::Project& project, const table::Lake& lake,
                                      std::span<const project::TableConfig* const> tables, Executor& executor,
                                      observe::RunObserver& observer);

}  // namespace tarn::pipeline
