#pragma once

#include <string>
#include <string_view>

// What tarn's project format reserves and this version lacks. It is refused, never ignored.
namespace tarn::project {

/// `section` is a name from keys.cc.
bool is_unsupported_key(std::string_view section, std::string_view key);

/// "WHAT is not supported by this version of tarn"
std::string not_supported(std::string_view what);

}  // namespace tarn::project
