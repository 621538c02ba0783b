#include "server/service.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "observe/health_store.h"
#include "observe/metrics.h"
#include "pipeline/lanes.h"

namespace tarn::server {
namespace {

constexpr int64_t kFailuresPerSecond = 20;

}  // namespace

Service::Service(project::Project project, const table::Lake& lake, io::Http& http, access::AuditTrail& audit,
                 const pipeline::ServiceLog& log)
    : project_(std::move(project)),
      lake_(lake),
      host_(project_, lake_, http, audit, [this] { return state(); }),
      authenticator_(project_, lake_, http),
      requests_(project_.server.limits.requests_per_second),
      failures_(kFailuresPerSecond),
      rest_(project_, http, lake_.clock) {
  constexpr int64_t kLeastLaneBytes = 64 * kMiB;
  const pipeline::Lane::Parts parts{project_, lake_, http, turns_, log};
  const int64_t count = std::ssize(pipeline::make_lanes(parts));
  project_.memory_limit_bytes = std::max(project_.memory_limit_bytes / count, kLeastLaneBytes);
  lanes_ = pipeline::make_lanes(parts);
  lanes_.append_range(pipeline::make_access_lanes(parts, audit) | std::views::as_rvalue);
  working_ = lanes_.size();
  for (const auto& lane : lanes_) {
    threads_.emplace_back([this, &lane](const std::stop_token& stop) {
      lane->work(stop);
      --working_;
    });
  }
}

access::Caller Service::admit(const std::string& bearer, const std::string& via, const std::string& peer) {
  access::Caller caller;
  try {
    caller = authenticator_.identify(bearer, via);
  } catch (const Error& error) {
    turn_away(error, via, peer);
  }
  return admit(std::move(caller));
}

access::Caller Service::admit(access::Caller caller) {
  if (!requests_.allows(caller.name)) {
    throw Error(ErrorKind::kBusy,
                std::format("{} has made more than {} in a second", caller.name,
                            format_count(project_.server.limits.requests_per_second, "request")),
                "slow down, or raise `server.limits.requests_per_second`");
  }
  keeper().require_audit();
  return caller;
}

void Service::turn_away(const Error& failure, const std::string& via, const std::string& peer) {
  if (failure.kind() != ErrorKind::kUnauthenticated) throw Error(failure);
  keeper().record({.via = via}, {.action = "denied", .reason = failure.what(), .details = {{"peer", peer}}});
  if (!failures_.allows(peer))
    throw Error(ErrorKind::kBusy, "too many requests from this address have no valid credential", "wait a second");
  throw Error(failure);
}

void Service::request_stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

pipeline::LaneState Service::state() const {
  pipeline::LaneState all;
  for (const auto& lane : lanes_) {
    pipeline::LaneState state = lane->state();
    all.sick.merge(state.sick);
    all.sources.merge(state.sources);
    all.runs.append_range(state.runs);
  }
  return all;
}

std::string Service::metrics() const {
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view help) {
    text += std::format("# HELP tarn_{0} {1}\n# TYPE tarn_{0} gauge\n", name, help);
  };
  bool is_lake_up = true;
  try {
    text = observe::render_metrics(project_, observe::load_health(lake_.catalog), lake_.clock.now_micros());
  } catch (const Error&) {
    is_lake_up = false;
  }
  declare("lake_up", "1 if the catalog and the storage answer.");
  text += std::format("tarn_lake_up{{project=\"{}\"}} {:d}\n", project_.name, is_lake_up);

  const auto sources = state().sources;
  const auto add = [&](std::string_view name, std::string_view help, auto member) {
    declare(name, help);
    for (const auto& [source, found] : sources) {
      text += std::format("tarn_{}{{project=\"{}\",source=\"{}\"}} {:d}\n", name, project_.name, source, found.*member);
    }
  };
  add("source_up", "1 if the source answers.", &pipeline::SourceState::is_up);
  add("source_followed", "1 if this process is the one that reads its slot.", &pipeline::SourceState::is_followed_here);
  add("source_lag_bytes", "The log that the slot has not acknowledged.", &pipeline::SourceState::lag_bytes);
  return text;
}

}  // namespace tarn::server
