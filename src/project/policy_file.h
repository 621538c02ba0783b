#pragma once

#include "project/policy.h"
#include "project/project_folder.h"

namespace tarn::project {

/// No roles if there is no such file.
Policy read_policy(const ProjectFolder& folder, Problems& problems);
/// Alone, whatever the project's other files hold. Throws kProject.
Policy load_policy(const std::filesystem::path& root);

}  // namespace tarn::project
