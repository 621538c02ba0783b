#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/text.h"
#include "server/rest_call.h"
#include "server/routes.h"

namespace tarn::server {
namespace {

struct RestRoute {
  std::string_view method;
  std::string_view path;  // after /v1/, as the specification has it
  Reply (*answer)(const RestCall&);
  bool writes = false;
};

constexpr auto kRestRoutes = std::to_array<RestRoute>({
    {"GET", "namespaces/{namespace}/tables/{table}", load_table},
    {"HEAD", "namespaces/{namespace}/tables/{table}", table_exists},
    {"GET", "namespaces/{namespace}/tables/{table}/credentials", load_credentials},
    {"POST", "namespaces/{namespace}/tables/{table}/metrics", report_metrics},
    {"GET", "namespaces", list_namespaces},
    {"GET", "namespaces/{namespace}", load_namespace},
    {"HEAD", "namespaces/{namespace}", load_namespace},
    {"GET", "namespaces/{namespace}/tables", list_tables},
    {"GET", "namespaces/{namespace}/views", list_views},
    {"GET", "namespaces/{namespace}/views/{view}", load_view},
    {"HEAD", "namespaces/{namespace}/views/{view}", load_view},
    {"POST", "namespaces", create_namespace, true},
    {"DELETE", "namespaces/{namespace}", drop_namespace, true},
    {"POST", "namespaces/{namespace}/properties", change_namespace, true},
    {"POST", "namespaces/{namespace}/tables", create_table, true},
    {"POST", "namespaces/{namespace}/register", register_table, true},
    {"POST", "namespaces/{namespace}/tables/{table}", commit_table, true},
    {"DELETE", "namespaces/{namespace}/tables/{table}", drop_table, true},
    {"POST", "tables/rename", rename_table, true},
    {"POST", "transactions/commit", commit_transaction, true},
    {"POST", "namespaces/{namespace}/views", create_view, true},
    {"POST", "namespaces/{namespace}/register-view", register_view, true},
    {"POST", "namespaces/{namespace}/views/{view}", replace_view, true},
    {"DELETE", "namespaces/{namespace}/views/{view}", drop_view, true},
    {"POST", "views/rename", rename_view, true},
});

/// The names in the path, if it is this route's.
std::optional<catalog::TableName> match_route(const RestRoute& route, const Request& request) {
  if (route.method != request.method ||
      std::cmp_not_equal(std::ranges::count(route.path, '/') + 2, request.path.size()))
    return std::nullopt;
  catalog::TableName name;
  for (const auto& [wanted, given] :
       std::views::zip(route.path | std::views::split('/'), request.path | std::views::drop(1))) {
    const std::string_view part(wanted);
    if (!part.starts_with('{') && part != given) return std::nullopt;
    if (part.starts_with('{')) (part == "{namespace}" ? name.space : name.name) = given;
  }
  std::ranges::replace(name.space, '\x1f', '.');
  if (!is_utf8(name.full()) || name.full().contains('\0'))
    throw Error(ErrorKind::kUsage, "a name in the path is not UTF-8 text");
  return name;
}

Reply describe_catalog(bool takes_writes) {
  iceberg::Json endpoints = iceberg::Json::array();
  for (const RestRoute& route : kRestRoutes) {
    if (takes_writes || !route.writes)
      endpoints.push_back(std::format("{} /v1/{{prefix}}/{}", route.method, route.path));
  }
  return rest_reply(
      {{"defaults", iceberg::Json::object()}, {"overrides", iceberg::Json::object()}, {"endpoints", endpoints}});
}

}  // namespace

Reply answer_rest(Service& service, const Request& request) {
  const std::string route_text = join(std::span(request.path).subspan(1), "/");
  if (request.method == "POST" && route_text == "oauth/tokens") return answer_oauth(service, request);
  RestCall call{service.keeper(), service.rest(), request,
                service.admit(request.authorization("Bearer"), "rest", request.peer)};
  const bool takes_writes = call.catalog().namespaces() != nullptr;
  if (request.method == "GET" && route_text == "config") return describe_catalog(takes_writes);
  for (const RestRoute& route : kRestRoutes) {
    auto name = match_route(route, request);
    if (!name) continue;
    if (route.writes && !takes_writes) {
      throw Error(ErrorKind::kUnsupported, "this lake's catalog is REST or Glue, which tarn serves for reading alone",
                  "write to that catalog itself");
    }
    call.name = std::move(*name);
    const Reply reply = route.answer(call);
    return request.method == "HEAD" ? no_content() : reply;
  }
  throw Error(ErrorKind::kNotFound, "there is no such route", "/v1/config lists the endpoints");
}

}  // namespace tarn::server
