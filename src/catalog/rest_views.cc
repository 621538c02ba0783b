#include "catalog/rest_views.h"

#include <format>

#include "iceberg/schema_json.h"
#include "iceberg/view_json.h"

namespace tarn::catalog {
namespace {

/// What a request says for the schema or the version that it has just added.
constexpr int kLastAdded = -1;

iceberg::Json view_updates(const iceberg::ViewMetadata& base, const iceberg::ViewMetadata& next) {
  iceberg::Json updates = iceberg::Json::array();
  if (next.current_version_id != base.current_version_id) {
    iceberg::ViewVersion version = next.current();
    version.schema_id = kLastAdded;
    updates.push_back({{"action", "add-schema"}, {"schema", iceberg::schema_to_json(next.schema())}});
    updates.push_back({{"action", "add-view-version"}, {"view-version", iceberg::view_version_to_json(version)}});
    updates.push_back({{"action", "set-current-view-version"}, {"view-version-id", kLastAdded}});
  }
  std::vector<std::string> removals;
  for (const auto& [key, value] : base.properties) {
    if (!next.properties.contains(key)) removals.push_back(key);
  }
  updates.push_back({{"action", "remove-properties"}, {"removals", removals}});
  updates.push_back({{"action", "set-properties"}, {"updates", next.properties}});
  return updates;
}

}  // namespace

bool RestViews::are_offered() { return session_.offers("GET /v1/{prefix}/namespaces/{namespace}/views"); }

std::vector<TableName> RestViews::list() { return are_offered() ? session_.list("views") : std::vector<TableName>(); }

std::optional<View> RestViews::load(const TableName& name) {
  if (!are_offered()) return std::nullopt;
  const RestAnswer answer = session_.get(rest_path("views", name));
  if (answer.is_missing()) return std::nullopt;
  return with_context(name.full(), [&] {
    const std::string metadata = iceberg::dump_json(iceberg::member(answer.result(), "metadata"));
    return View{name, iceberg::required_member<std::string>(answer.body, "metadata-location"),
                std::make_shared<const iceberg::ViewMetadata>(iceberg::parse_view_metadata(metadata))};
  });
}

void RestViews::require_support(const TableName& name) {
  if (are_offered()) return;
  throw Error(ErrorKind::kUnsupported, std::format("{}: this REST catalog has no views", name.full()),
              "make the model a table");
}

RestAnswer RestViews::write(const TableName& name, const std::optional<View>& base, const iceberg::ViewMetadata* next) {
  if (next == nullptr) return session_.send("DELETE", rest_path("views", name));
  if (base) {
    const iceberg::Json same_view = {{"type", "assert-view-uuid"}, {"uuid", base->metadata->uuid}};
    return session_.send(
        "POST", rest_path("views", name),
        {{"requirements", iceberg::Json::array({same_view})}, {"updates", view_updates(*base->metadata, *next)}});
  }
  session_.make_namespace(name.space);
  iceberg::Json request = {{"name", name.name},
                           {"schema", iceberg::schema_to_json(next->schema())},
                           {"view-version", iceberg::view_version_to_json(next->current())},
                           {"properties", next->properties}};
  if (!chooses_locations_) request["location"] = next->location;
  return session_.send("POST", rest_path("views", name.space), request);
}

}  // namespace tarn::catalog
