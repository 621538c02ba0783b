#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "iceberg/json.h"
#include "io/http.h"
#include "project/connections.h"

namespace tarn::access {

struct OidcIdentity {
  std::string issuer;
  std::string name;
  std::vector<std::string> groups;
  int64_t expires_micros = 0;  // of its token
};

/// What a provider's discovery document says of signing in. An endpoint that it lacks is empty.
struct OidcEndpoints {
  std::string authorization;
  std::string token;
  bool wants_secret_in_body = false;
};

/// Checks tokens against one provider's published keys, which it fetches as needed. Safe to call from any thread.
class OidcVerifier {
 public:
  /// They must outlive it.
  OidcVerifier(const project::OidcSettings& settings, io::Http& http, Clock& clock)
      : settings_(settings), http_(http), clock_(clock) {}

  /// Throws kUnauthenticated, or kIo if the provider's keys cannot be had.
  OidcIdentity verify(const std::string& token);
  /// Likewise for the ID token of a sign-in, by OpenID Connect Core 3.1.3.7.
  OidcIdentity verify_id_token(const std::string& token, const std::string& nonce);
  /// Throws kIo.
  OidcEndpoints endpoints();

 private:
  struct Keys;

  iceberg::Json verified_claims(const std::string& token, const std::string& audience);
  OidcIdentity identity_in(const iceberg::Json& claims) const;
  /// With no id, any keys will do.
  std::shared_ptr<const Keys> keys_with(const std::optional<std::string>& key_id);
  std::shared_ptr<const Keys> fetch_keys();

  const project::OidcSettings& settings_;
  io::Http& http_;
  Clock& clock_;
  std::atomic<std::shared_ptr<const Keys>> keys_;
  std::mutex fetch_mutex_;
  int64_t next_fetch_micros_ = 0;
};

}  // namespace tarn::access
