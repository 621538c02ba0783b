#pragma once

#include "project/policy.h"
#include "project/project_folder.h"

namespace tarn::project {

/// No roles if there is no such file.
Policy read_policy(const ProjectFolder& folder, Problems& problems);

}  // namespace tarn::project
