#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/sight.h"

// The tools of one caller, in the shapes of the Model Context Protocol.
namespace tarn::agent {

api::Json list_tools(api::Host& host, const access::Caller& caller);

/// Audits the call. A failure is in the result, for the model to read. Nothing if the caller has no such tool.
std::optional<api::Json> call_tool(api::Host& host, const access::Caller& caller, const std::string& name,
                                   const nlohmann::json& arguments, std::function<bool()> is_abandoned);

}  // namespace tarn::agent
