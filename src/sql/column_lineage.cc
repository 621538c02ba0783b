#include "sql/column_lineage.h"

#include <utility>

namespace tarn::sql {

std::string_view to_string(ColumnUse use) {
  switch (use) {
    case ColumnUse::kIdentity: return "identity";
    case ColumnUse::kTransformation: return "transformation";
    case ColumnUse::kAggregation: return "aggregation";
    case ColumnUse::kFilter: return "filter";
    case ColumnUse::kJoin: return "join";
    case ColumnUse::kGroupBy: return "group_by";
    case ColumnUse::kSort: return "sort";
    case ColumnUse::kWindow: return "window";
  }
  std::unreachable();
}

}  // namespace tarn::sql
