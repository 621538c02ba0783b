#pragma once

#include <functional>
#include <mutex>

#include "access/gatekeeper.h"
#include "pipeline/lane.h"

namespace tarn::api {

/// What the process that answers callers has of one version of a project. Safe to use from any thread.
class Host {
 public:
  using LiveState = std::function<pipeline::LaneState()>;

  /// What the arguments refer to must outlive it. Only a server has a `live_state`. Throws if the policy is wrong.
  Host(const project::Project& project, const table::Lake& lake, io::Http& http, access::AuditTrail& audit,
       LiveState live_state = {})
      : keeper_(project, lake, audit), http_(http), live_state_(std::move(live_state)) {}

  access::Gatekeeper& keeper() { return keeper_; }
  io::Http& http() { return http_; }
  /// Its sources, and the runs under way.
  pipeline::LaneState state() const { return live_state_ ? live_state_() : pipeline::LaneState(); }

  /// On the calling thread, as a command would. Real ones take turns, and so do previews.
  observe::RunReport run_repair(const pipeline::RunScope& scope);

 private:
  access::Gatekeeper keeper_;
  io::Http& http_;
  const LiveState live_state_;
  std::mutex repairing_;
  std::mutex previewing_;
};

/// The role of whoever holds the storage's credentials anyway: at the terminal, or by a local server's link. No role
/// in a policy can have a hyphen.
constexpr const char* kLocalRole = "local-user";

/// The project with that role, which may read and repair every table.
project::Project with_local_role(project::Project project);

}  // namespace tarn::api
