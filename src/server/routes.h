#pragma once

#include <memory>

#include "server/http_server.h"
#include "server/service.h"
#include "server/session_store.h"

// Every route that asks for a credential.
namespace tarn::server {

/// The Iceberg REST catalog, under /v1.
Reply answer_rest(Service& service, const Request& request);
/// Its /v1/oauth/tokens.
Reply answer_oauth(Service& service, const Request& request);
/// tarn's own, under /api.
Reply answer_api(const std::shared_ptr<Service>& service, Sessions& sessions, const Request& request);

/// The Model Context Protocol's Streamable HTTP, at /mcp.
Reply answer_mcp(Service& service, const Request& request);
/// Tells its clients which identity provider to sign in with (RFC 9728). It needs no credential.
Reply answer_resource_metadata(Service& service, const Request& request);

/// Throws unless the caller may read `ops.runs`, which tells as much.
void require_metrics_access(Service& service, const Request& request);

}  // namespace tarn::server
