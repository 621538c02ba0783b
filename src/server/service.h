#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "access/authenticator.h"
#include "api/host.h"
#include "server/rate_limit.h"
#include "server/rest_state.h"

namespace tarn::server {

/// One version of a project, running continuously. Its lanes share `memory_limit`.
class Service {
 public:
  /// The lake's parts, `http` and `audit` must outlive it. Throws if the policy is wrong.
  Service(project::Project project, const table::Lake& lake, io::Http& http, access::AuditTrail& audit,
          const pipeline::ServiceLog& log);

  /// Each lane ends after its round. Destroying the service waits for that.
  void request_stop();
  bool has_stopped() const { return working_ == 0; }

  pipeline::LaneState state() const;
  /// In Prometheus's text format: the lake's, if it can be read, and this process's own.
  std::string metrics() const;

  /// The caller that has this credential. Throws kUnauthenticated, or kBusy beyond its rate.
  access::Caller admit(const std::string& bearer, const std::string& via, const std::string& peer);
  /// One that is known already. Throws kBusy beyond its rate.
  access::Caller admit(access::Caller caller);
  /// Audits a failure to sign in, and throws it, or kBusy if that peer has many.
  [[noreturn]] void turn_away(const Error& failure, const std::string& via, const std::string& peer);

  api::Host& host() { return host_; }
  access::Gatekeeper& keeper() { return host_.keeper(); }
  access::Authenticator& authenticator() { return authenticator_; }
  RestState& rest() { return rest_; }

 private:
  project::Project project_;
  table::Lake lake_;
  api::Host host_;
  access::Authenticator authenticator_;
  RateLimit requests_;
  RateLimit failures_;
  RestState rest_;
  maintain::TableTurns turns_;
  std::vector<std::unique_ptr<pipeline::Lane>> lanes_;
  std::atomic<size_t> working_ = 0;
  std::vector<std::jthread> threads_;
};

/// Gives the version that is running. Throws kIo while there is none.
using CurrentService = std::function<std::shared_ptr<Service>()>;

}  // namespace tarn::server
