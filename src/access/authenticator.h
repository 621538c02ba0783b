#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "access/caller.h"
#include "access/credentials.h"
#include "access/oidc_client.h"

namespace tarn::access {

struct AccessToken {
  std::string text;
  std::chrono::seconds lifetime{};
};

/// Tells who a caller is. It looks at the lake each time, so a revocation holds at once. Safe to call from any thread.
class Authenticator {
 public:
  /// What they refer to must outlive it.
  Authenticator(const project::Project& project, const table::Lake& lake, io::Http& http);

  /// `bearer` is a credential's secret, an access token or an OIDC token. Throws kUnauthenticated.
  Caller identify(const std::string& bearer, std::string via);
  /// With the roles that its groups have now. Throws kUnauthenticated unless its issuer is still the project's.
  Caller identify(const OidcIdentity& identity, std::string via) const;

  /// Null unless the project has a `client_id`.
  OidcClient* oidc_client() { return oidc_client_ ? &*oidc_client_ : nullptr; }

  /// For a credential's secret, or an access token that is still valid. Any server of this lake takes it, for an hour
  /// at most. Throws kUnauthenticated, also if the credential has another name than the one given.
  AccessToken issue_token(const std::string& bearer, const std::optional<std::string>& name);

 private:
  struct Known;
  struct Holder {
    Credential credential;
    std::string secret;
  };

  std::shared_ptr<const Known> known();
  Holder holder_of(const Known& known, const std::string& bearer) const;

  const project::Project& project_;
  table::Lake lake_;
  std::optional<OidcVerifier> oidc_;
  std::optional<OidcClient> oidc_client_;
  std::atomic<std::shared_ptr<const Known>> known_;
};

}  // namespace tarn::access
