#include "merge/rebuild.h"

#include "project/added_columns.h"

namespace tarn::merge {

iceberg::Filter HourRange::filter_for(const iceberg::Schema& schema) const {
  using enum iceberg::FilterOp;
  const iceberg::FieldId hour = schema.find(project::kIngestHourColumn)->id;
  return {.op = kAnd, .children = {{kGreaterOrEqual, hour, {first}}, {kLessOrEqual, hour, {last}}}};
}

}  // namespace tarn::merge
