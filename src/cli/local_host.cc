#include "cli/local_host.h"

#include "cli/access_commands.h"

namespace tarn::cli {
namespace {

project::Project project_for(const GlobalOptions& global, const std::optional<std::string>& role) {
  project::Project project = project::load_project(global.directory, global.environment);
  return role ? std::move(project) : api::with_local_role(std::move(project));
}

}  // namespace

LocalHost::LocalHost(const GlobalOptions& global, const std::optional<std::string>& role, std::string via)
    : workspace_(project_for(global, role)),
      caller_{observe::current_actor(),
              {workspace_.project().policy.role(role.value_or(api::kLocalRole)).name},
              std::move(via)},
      host_(workspace_.project(), workspace_.lake(), workspace_.http(), trail_) {}

void LocalHost::commit_audit() { write_audit(workspace_, trail_); }

}  // namespace tarn::cli
