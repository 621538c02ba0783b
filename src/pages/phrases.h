#pragma once

#include <span>
#include <string>
#include <string_view>

// Parts of a page's sentences.
namespace tarn::pages {

/// Someone's text, which can then open or close no name.
std::string plain(std::string_view text);
/// The same as a name.
std::string named(std::string_view text);
/// "a, b and c"
std::string listed(std::span<const std::string> parts);
std::string listed_names(std::span<const std::string> names);
/// "2024-05-01 at 10:30 UTC"
std::string moment(int64_t micros);
/// "12%", and never 0% or 100% for a share that is not.
std::string percentage(double share);

}  // namespace tarn::pages
