#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "cli/demo_project.h"

namespace tarn::cli {

/// Gives a new demo a week of history. It lands the input a day at a time, with `write`, and takes each day but the
/// last through the real pipeline, under a clock that is set back. All input is written even if a run fails, which it
/// then throws.
void replay_demo_history(const std::filesystem::path& root, std::span<const NewFile> input,
                         const std::function<void(const NewFile&)>& write);

}  // namespace tarn::cli
