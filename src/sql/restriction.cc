#include "sql/restriction.h"

#include <format>

#include "base/sql_text.h"
#include "base/text.h"
#include "sql/duck_types.h"

namespace tarn::sql {

std::string restricted_query(const Restriction& restriction, std::string_view source) {
  std::vector<std::string> columns;
  for (const auto& [field, expression] : restriction.columns) {
    const std::string name = quote_identifier(field.name);
    columns.push_back(std::format("CAST({} AS {}) AS {}", expression.empty() ? name : expression,
                                  to_duck(field.type).ToString(), name));
  }
  return std::format("SELECT {} FROM {} WHERE {}", columns.empty() ? "NULL::BOOLEAN" : join(columns, ", "), source,
                     restriction.row_filter.empty() ? "true" : restriction.row_filter);
}

}  // namespace tarn::sql
