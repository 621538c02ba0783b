#pragma once

#include <string>
#include <string_view>

namespace tarn::project {

/// Spark's SQL with its quotes as DuckDB reads them: in Spark `a` is a name, "a" is text, and a backslash escapes.
/// `primary`, which is a name there, is quoted. Functions are left as they are.
std::string from_spark_sql(std::string_view sql);

}  // namespace tarn::project
