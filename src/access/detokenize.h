#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/gatekeeper.h"

namespace tarn::access {

/// The originals of those tokens that the caller can see in a column; none for any other. One of its roles must have
/// `detokenize` on the table, and that role alone decides what it sees. Throws kDenied.
std::vector<std::optional<std::string>> detokenize(Gatekeeper& keeper, const Caller& caller,
                                                   const catalog::TableName& table, const std::string& column,
                                                   const std::vector<std::string>& tokens);

}  // namespace tarn::access
