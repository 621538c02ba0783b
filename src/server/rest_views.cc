#include <format>

#include "iceberg/confinement.h"
#include "iceberg/table_update.h"
#include "iceberg/view_update.h"
#include "server/outside_locations.h"
#include "server/rest_call.h"

namespace tarn::server {
namespace {

Reply commit_view(const RestCall& call, const project::Role& role, const catalog::TableName& name,
                  const std::optional<catalog::View>& base, iceberg::ViewMetadata next) {
  const iceberg::Properties before = base ? base->metadata->properties : iceberg::Properties();
  check_properties(before, next.properties);
  next.properties[std::string(iceberg::kConfinedProperty)] = "[]";
  if (!base || base->metadata->location != next.location) require_location(call, role, name, next.location);
  require_paths_inside(call, name, before, next.properties, {&next.location, 1});
  require_landed(call.catalog().commit_view(
      {name, base.transform([](const catalog::View& view) { return view.metadata_location; }),
       std::make_shared<const iceberg::ViewMetadata>(std::move(next))}));
  call.record_write(role, name, base ? "commit" : "create");
  return view_reply(call.require_view(name));
}

iceberg::ViewMetadata updated_view(const RestCall& call, iceberg::ViewMetadata base, const iceberg::Json& request) {
  try {
    return iceberg::apply_view_request(std::move(base), request, call.keeper.lake.clock.now_micros() / 1000);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidData) throw;
    throw HttpError(400, "IllegalArgumentException", error.what(), error.hint());
  }
}

}  // namespace

Reply view_reply(const catalog::View& view) {
  return {200, "application/json",
          std::format(R"({{"metadata-location":{},"metadata":{},"config":{{}}}})",
                      iceberg::dump_json(view.metadata_location), iceberg::to_json(*view.metadata))};
}

/// An engine runs a view's SQL itself, and loads the tables under it as the caller.
Reply load_view(const RestCall& call) {
  const catalog::View view = call.require_view(call.name);
  const access::Decision decision = call.keeper.decider().decide(call.caller.roles, view);
  if (decision.role == nullptr) call.keeper.deny(call.caller, view.name, decision.why);
  if (decision.is_restricted())
    call.keeper.deny(call.caller, view.name,
                     "the role has masks or a row filter on it, and a view has no copy; query it in SQL");
  if (call.request.method == "GET")
    call.keeper.record(call.caller, {.action = "read", .table = view.name.full(), .role = decision.role->name});
  return view_reply(view);
}

Reply create_view(const RestCall& call) {
  using iceberg::Json;
  const Json body = call.body();
  const catalog::TableName name{call.name.space, iceberg::required_member<std::string>(body, "name")};
  const std::scoped_lock lock(call.state.claims);
  const project::Role& role = call.require_new(name, catalog::PointerKind::kView);
  Json version = iceberg::member(body, "view-version");
  if (version.is_object()) version["schema-id"] = iceberg::kLastAdded;
  const Json updates =
      Json::array({{{"action", "add-schema"}, {"schema", iceberg::member(body, "schema")}},
                   {{"action", "add-view-version"}, {"view-version", version}},
                   {{"action", "set-current-view-version"}, {"view-version-id", iceberg::kLastAdded}}});
  iceberg::ViewMetadata empty{
      .uuid = call.keeper.lake.ids.uuid(),
      .location = iceberg::optional_member<std::string>(body, "location").value_or(new_location(call, name)),
      .properties = iceberg::optional_properties(body, "properties")};
  return commit_view(call, role, name, std::nullopt, updated_view(call, std::move(empty), {{"updates", updates}}));
}

Reply replace_view(const RestCall& call) {
  const iceberg::Json body = call.body();
  const std::scoped_lock lock(call.state.claims);
  const catalog::View view = call.require_view(call.name);
  const project::Role& role = call.require_write({call.project(), call.catalog(), view});
  return commit_view(call, role, call.name, view, updated_view(call, *view.metadata, body));
}

}  // namespace tarn::server
