#pragma once

#include <filesystem>
#include <string_view>

namespace tarn::io {

/// Under a project's root: what tarn keeps on this machine.
constexpr std::string_view kStateFolder = ".tarn";

/// Makes `folder` and those above it. If the project's state folder is among them, Git is told to ignore it. Throws
/// kIo.
void make_state_folder(const std::filesystem::path& project_root, const std::filesystem::path& folder);

}  // namespace tarn::io
