#pragma once

#include <functional>
#include <optional>

#include "model/build_model.h"
#include "observe/run_context.h"

// While a model is a view, its table is `state.NAME_as_table`, so the catalog never loses track of its files.
namespace tarn::model {

/// The rename that frees `name` for a view. Nothing if no table has it.
std::optional<catalog::TableRename> keep_table_aside(catalog::Catalog& catalog, const catalog::TableName& name);

/// The table that a build of `name` writes: its own, or the kept one while a view has that name.
std::optional<catalog::Table> load_own_or_kept(catalog::Catalog& catalog, const catalog::TableName& name);

/// Runs `build`, which writes the table `name`. If a view has that name, it writes the kept table instead, which then
/// takes the view's place in one commit; so the view serves its readers until the table has passed its gate.
/// Nothing is reused then, since the checks and the contract may have changed while it was a view.
observe::StepReport build_in_place_of_view(
    const observe::RunContext& run, const catalog::TableName& name, Reuse reuse,
    const std::function<observe::StepReport(const observe::RunContext&, Reuse)>& build);

}  // namespace tarn::model
