#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "govern/hmac.h"
#include "observe/run_context.h"

// Service credentials, and the lake's key for access tokens and the `hash` mask, in the properties of `state.access`.
namespace tarn::access {

struct Credential {
  std::string name;
  std::vector<std::string> roles;
  std::string hash;  // of its secret
  std::string created_by;
  int64_t created_micros = 0;
  int64_t expires_micros = 0;
  std::optional<int64_t> revoked_micros;

  /// "active", "expired" or "revoked".
  std::string_view status(int64_t now_micros) const {
    return revoked_micros ? "revoked" : now_micros < expires_micros ? "active" : "expired";
  }
};

constexpr std::string_view kSecretPrefix = "tarn_";

/// A secret has 256 random bits, so one round is enough.
std::string hash_of_secret(std::string_view secret);

/// By name.
std::vector<Credential> credentials_in(const iceberg::Properties& properties);

struct NewCredential {
  Credential credential;
  std::string secret;  // which is stored nowhere
};

/// Throws kUsage for a role that the policy lacks, or a name that an active credential has.
NewCredential create_credential(const observe::RunContext& run, const std::string& name,
                                const std::vector<std::string>& roles, std::chrono::milliseconds lifetime);
/// Throws kUsage if there is none of that name.
void revoke_credential(const observe::RunContext& run, const std::string& name);

/// A key for one purpose. Nothing if the lake has none yet.
std::optional<govern::Hmac::Digest> derived_key(const iceberg::Properties& properties, std::string_view purpose);

/// 32 hex digits, which no caller can compute. Gives the lake its key if need be.
std::function<std::string(std::string_view)> keyed_hash(const observe::RunContext& run,
                                                        std::string_view purpose = "hash mask");

}  // namespace tarn::access
