#pragma once

#include "observe/health.h"
#include "table/table_draft.h"

// Health is JSON in one property of `ops.runs`, so there is one copy however many snapshots that has.
namespace tarn::observe {

/// Empty before the first run. Throws kInvalidData if it cannot be read.
Health load_health(catalog::Catalog& catalog);

/// As of a draft of `ops.runs`.
Health read_health(const table::TableDraft& runs);

/// The draft's commit is a conflict if another has stored health since its base.
void store_health(table::TableDraft& runs, const Health& health);

}  // namespace tarn::observe
