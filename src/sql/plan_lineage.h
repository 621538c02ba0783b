#pragma once

#include <duckdb/main/client_context.hpp>

#include "sql/column_lineage.h"

namespace tarn::sql {

/// Binds a SELECT in the context's open transaction, and follows each of its columns through the plan.
QueryLineage trace_select(duckdb::ClientContext& context, duckdb::SQLStatement& select);

}  // namespace tarn::sql
