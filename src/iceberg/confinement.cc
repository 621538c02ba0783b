#include "iceberg/confinement.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "iceberg/json.h"
#include "io/location.h"

namespace tarn::iceberg {

Confinement::Confinement(const TableMetadata& metadata) {
  const auto listed = metadata.properties.find(kConfinedProperty);
  if (listed == metadata.properties.end()) return;
  folders_.push_back(metadata.location);
  const Json others = parse_json(listed->second);
  for (const Json& folder : json_array(others, kConfinedProperty)) {
    folders_.push_back(json_as<std::string>(folder, kConfinedProperty));
  }
}

void Confinement::check(std::string_view location) const {
  const auto holds_it = [&](const std::string& folder) { return io::is_inside(location, folder); };
  if (folders_.empty() || std::ranges::any_of(folders_, holds_it)) return;
  throw Error(
      ErrorKind::kInvalidData, std::format("{} is outside the table's folder, {}", location, folders_.front()),
      "a table that is written through tarn's REST catalog keeps its files there; roll back the commit that added it");
}

}  // namespace tarn::iceberg
