#include "table/column_properties.h"

#include <format>
#include <vector>

#include "base/error.h"
#include "iceberg/field_lookup.h"
#include "iceberg/json.h"
#include "table/write_settings.h"

namespace tarn::table {

iceberg::Properties column_properties(const iceberg::Schema& schema, std::span<const std::string> z_order_by,
                                      std::span<const std::string> bloom_filters) {
  iceberg::Properties properties;
  std::vector<std::string> z_order;
  for (const std::string& name : z_order_by) z_order.push_back(primitive_column(schema, name, "Z-order by").name);
  if (!z_order.empty()) properties.emplace(kZOrderProperty, iceberg::dump_json(z_order));
  for (const std::string& name : bloom_filters) {
    const iceberg::Field& column = primitive_column(schema, name, "keep a Bloom filter of");
    if (column.type.kind == iceberg::TypeKind::kBoolean) {
      throw Error(ErrorKind::kProject, std::format("cannot keep a Bloom filter of `{}`: it is a boolean", name),
                  "take it out of `bloom_filters`");
    }
    properties.emplace(std::string(kBloomFilterPrefix) + column.name, "true");
  }
  return properties;
}

}  // namespace tarn::table
