#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "api/host.h"

// Repairs, for roles with `operate`. They run as the commands do, on the caller's thread.
namespace tarn::api {

/// Throws kInvalidData unless it is a full name.
catalog::TableName table_called(const std::string& name);

/// Those that the caller may make of this table, as it now is.
nlohmann::json repair_choices(Host& host, const access::Caller& caller, const catalog::TableName& table);

/// Makes or previews one, and gives its report. Throws kDenied, or kUsage if it makes no sense.
nlohmann::json make_repair(Host& host, const access::Caller& caller, const std::string& action,
                           const catalog::TableName& table, const nlohmann::json& body);

}  // namespace tarn::api
