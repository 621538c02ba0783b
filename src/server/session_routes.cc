#include "server/session_routes.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/text.h"
#include "iceberg/json.h"

namespace tarn::server {
namespace {

constexpr const char* kViaConsole = "console";
constexpr int64_t kLargestSignInBytes = 64 * kKiB;

struct HostAndPort {
  std::string host;
  std::string port;
};

HostAndPort host_asked_for(const Request& request) {
  const std::string text = lower_case(request.header("Host"));
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || text.ends_with(']')) return {text};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

/// Browsers share a host's cookies among its ports, on each of which another lake may be served.
std::string session_cookie_name(const Request& request) {
  std::string port = host_asked_for(request).port;
  std::erase_if(port, [](char c) { return c < '0' || c > '9'; });
  return "tarn_session" + (port.empty() ? "" : "_" + port);
}

std::string session_cookie_in(const Request& request) {
  const std::string start = session_cookie_name(request) + '=';
  const std::string cookies = request.header("Cookie");
  for (const auto part : cookies | std::views::split(';')) {
    const std::string_view cookie = trim(std::string_view(part));
    if (cookie.starts_with(start)) return std::string(cookie.substr(start.size()));
  }
  return "";
}

void set_session_cookie(Reply& reply, const Request& request, std::string_view value) {
  // Behind a proxy, only the origin tells of TLS.
  const bool is_secure = request.has_tls || request.header("Origin").starts_with("https://");
  reply.headers["Set-Cookie"] =
      std::format("{}={}; Path=/api; Max-Age={}; HttpOnly; SameSite=Strict{}", session_cookie_name(request), value,
                  value.empty() ? 0 : Sessions::kLifetimeMicros / kMicrosPerSecond, is_secure ? "; Secure" : "");
}

/// SameSite lets other ports and sibling domains through. A request with neither header is no page's write.
void refuse_other_sites(const Request& request) {
  const std::string site = request.header("Sec-Fetch-Site");
  const std::string origin = request.header("Origin");
  const bool is_own = site.empty() ? origin.empty() || origin.ends_with("://" + request.header("Host"))
                                   : site == "same-origin" || site == "none";
  if (is_own) return;
  throw Error(ErrorKind::kDenied, "the request comes from another site's page",
              "use the console that this server serves, or send a bearer token");
}

Reply session_json(const iceberg::Json& body) { return {200, "application/json", iceberg::dump_json(body) + '\n'}; }

Reply describe_session(Service& service, const access::Caller& caller) {
  return session_json({{"name", escape_invalid_utf8(caller.name)},
                       {"roles", caller.roles},
                       {"local", std::ranges::contains(caller.roles, std::string_view(api::kLocalRole))},
                       {"project", service.keeper().project.name}});
}

void begin_session(Service& service, Sessions& sessions, const access::Caller& caller,
                   const std::optional<std::string>& bearer, const Request& request, Reply& reply) {
  service.keeper().record(caller,
                          {.action = "sign in", .details = {{"peer", request.peer}}, .role = join(caller.roles, ",")});
  sessions.end(session_cookie_in(request));
  set_session_cookie(reply, request, sessions.start(caller.name, bearer, service.keeper().lake.clock.now_micros()));
}

Reply sign_in_by_token(Service& service, Sessions& sessions, const Request& request) {
  refuse_other_sites(request);
  const iceberg::Json body = iceberg::parse_json(request.body_within(kLargestSignInBytes));
  const std::string token(trim(iceberg::required_member<std::string>(body, "token")));
  const access::Caller caller = service.admit(token, kViaConsole, request.peer);
  Reply reply = describe_session(service, caller);
  begin_session(service, sessions, caller, token, request, reply);
  return reply;
}

access::Caller local_caller() { return {observe::current_actor(), {api::kLocalRole}, kViaConsole}; }

Reply sign_in_by_link(Service& service, Sessions& sessions, const Request& request) {
  require_loopback_host(request);
  if (!sessions.redeem_link(request.parameter("code"))) {
    service.keeper().record(
        {.via = kViaConsole},
        {.action = "denied", .reason = "the link is not known, or has been used", .details = {{"peer", request.peer}}});
    return {.status = 303, .headers = {{"Location", "/?link=spent"}}};
  }
  Reply reply{.status = 303, .headers = {{"Location", "/"}}};
  begin_session(service, sessions, local_caller(), std::nullopt, request, reply);
  return reply;
}

Reply sign_out(Sessions& sessions, const Request& request) {
  refuse_other_sites(request);
  sessions.end(session_cookie_in(request));
  Reply reply{.status = 204};
  set_session_cookie(reply, request, "");
  return reply;
}

Reply who_is_asking(Service& service, const Sessions& sessions, const Request& request) {
  // Every first visit asks this, so it is no denial for the audit.
  if (request.header("Authorization").empty() && session_cookie_in(request).empty())
    throw Error(ErrorKind::kUnauthenticated, "nobody is signed in", "POST a `token` to /api/session");
  return describe_session(service, admit_request(service, sessions, request));
}

}  // namespace

Reply answer_session(Service& service, Sessions& sessions, const Request& request) {
  const std::string route = request.method + ' ' + join(std::span(request.path).subspan(1), "/");
  if (route == "GET session") return who_is_asking(service, sessions, request);
  if (route == "POST session") return sign_in_by_token(service, sessions, request);
  if (route == "DELETE session") return sign_out(sessions, request);
  if (route == "GET session/link") return sign_in_by_link(service, sessions, request);
  if (route == "GET session/methods") {
    return session_json(
        {{"oidc", service.keeper().project.server.oidc.has_value()}, {"local_link", sessions.offers_links()}});
  }
  throw Error(ErrorKind::kNotFound, "there is no such route", "GET, POST or DELETE /api/session");
}

access::Caller admit_request(Service& service, const Sessions& sessions, const Request& request) {
  const std::string cookie = request.header("Authorization").empty() ? session_cookie_in(request) : "";
  if (cookie.empty()) return service.admit(request.authorization("Bearer"), "http", request.peer);
  refuse_other_sites(request);
  const auto session = sessions.find(cookie, service.keeper().lake.clock.now_micros());
  if (!session)
    service.turn_away({ErrorKind::kUnauthenticated, "the session has ended", "sign in again"}, kViaConsole,
                      request.peer);
  return session->bearer ? service.admit(*session->bearer, kViaConsole, request.peer) : service.admit(local_caller());
}

bool has_loopback_host(const Request& request) {
  const std::string host = host_asked_for(request).host;
  return host.empty() || io::is_loopback(host);
}

void require_loopback_host(const Request& request) {
  if (has_loopback_host(request)) return;
  const std::string host = host_asked_for(request).host;
  throw Error(ErrorKind::kDenied, std::format("this server is on loopback, and not at {}", quote_for_message(host)),
              "ask for localhost, or give `tarn serve` --allow-plaintext if it is behind a proxy");
}

}  // namespace tarn::server
