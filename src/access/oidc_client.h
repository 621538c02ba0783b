#pragma once

#include <string>

#include "access/oidc.h"

namespace tarn::access {

/// What only one browser's sign-in knows, from when it leaves for the provider until it is back.
struct OidcAttempt {
  std::string state;
  std::string nonce;
  std::string code_verifier;
  std::string redirect_url;

  static OidcAttempt make(std::string redirect_url);
};

/// The authorization code flow of OpenID Connect, with PKCE (RFC 7636). Safe to call from any thread.
class OidcClient {
 public:
  /// They must outlive it.
  OidcClient(const project::OidcSettings& settings, io::Http& http, OidcVerifier& verifier)
      : settings_(settings), http_(http), verifier_(verifier) {}

  /// Where the browser is to go. Throws kIo.
  std::string authorization_url(const OidcAttempt& attempt);
  /// Trades the code that the browser came back with. Throws kUnauthenticated, or kIo.
  OidcIdentity redeem(const OidcAttempt& attempt, const std::string& code);

 private:
  const project::OidcSettings& settings_;
  io::Http& http_;
  OidcVerifier& verifier_;
};

}  // namespace tarn::access
