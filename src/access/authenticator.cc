#include "access/authenticator.h"

#include <algorithm>
#include <format>
#include <map>
#include <utility>

#include "base/binary_text.h"
#include "base/calendar.h"
#include "base/wire_reader.h"
#include "govern/aes.h"
#include "project/table_names.h"

namespace tarn::access {
namespace {

/// Then its expiry and its credential's secret, encrypted. So whoever reads the lake's key still cannot make one.
constexpr std::string_view kAccessTokenPrefix = "tarn_at1_";

[[noreturn]] void refuse_caller(std::string why) {
  throw Error(ErrorKind::kUnauthenticated, std::move(why), "`tarn credential create` makes a credential");
}

}  // namespace

struct Authenticator::Known {
  std::string metadata_location;
  std::map<std::string, Credential> by_hash;
  std::optional<govern::AesKey> token_key;
};

Authenticator::Authenticator(const project::Project& project, const table::Lake& lake, io::Http& http)
    : project_(project), lake_(lake) {
  if (project.server.oidc) oidc_.emplace(*project.server.oidc, http, lake.clock);
  if (oidc_ && !project.server.oidc->client_id.empty()) oidc_client_.emplace(*project.server.oidc, http, *oidc_);
}

Caller Authenticator::identify(const std::string& bearer, std::string via) {
  if (bearer.empty()) refuse_caller("no credential was given");
  if (bearer.starts_with(kSecretPrefix) || !oidc_) {
    Credential credential = holder_of(*known(), bearer).credential;
    return {std::move(credential.name), std::move(credential.roles), std::move(via)};
  }
  return identify(oidc_->verify(bearer), std::move(via));
}

Caller Authenticator::identify(const OidcIdentity& identity, std::string via) const {
  if (!oidc_ || project_.server.oidc->issuer != identity.issuer)
    throw Error(ErrorKind::kUnauthenticated, "the project no longer has that identity provider", "sign in again");
  Caller caller{.name = "oidc:" + identity.name, .via = std::move(via)};
  for (const project::Role& role : project_.policy.roles) {
    if (std::ranges::find_first_of(role.groups, identity.groups) != role.groups.end())
      caller.roles.push_back(role.name);
  }
  return caller;
}

AccessToken Authenticator::issue_token(const std::string& bearer, const std::optional<std::string>& name) {
  const auto current = known();
  const auto [credential, secret] = holder_of(*current, bearer);
  if (name && *name != credential.name) refuse_caller("the secret is another credential's");
  const int64_t now = lake_.clock.now_micros();
  const int64_t expires = std::min(credential.expires_micros, now + kMicrosPerHour);
  std::string content;
  append_wire_number(content, expires);
  return {std::string(kAccessTokenPrefix) +
              encode_hex(govern::encrypt_message(current->token_key.value(), content + secret)),
          std::chrono::seconds((expires - now) / kMicrosPerSecond)};
}

std::shared_ptr<const Authenticator::Known> Authenticator::known() {
  const auto table = lake_.catalog.load(project::access_table());
  if (!table) return std::make_shared<Known>();
  if (auto last = known_.load(); last && last->metadata_location == table->metadata_location) return last;
  auto fresh = std::make_shared<Known>(Known{.metadata_location = table->metadata_location,
                                             .token_key = derived_key(table->metadata->properties, "access token")});
  for (const Credential& credential : credentials_in(table->metadata->properties))
    fresh->by_hash.emplace(credential.hash, credential);
  known_ = fresh;
  return fresh;
}

Authenticator::Holder Authenticator::holder_of(const Known& known, const std::string& bearer) const {
  const int64_t now = lake_.clock.now_micros();
  std::string secret = bearer;
  if (bearer.starts_with(kAccessTokenPrefix) && known.token_key) {
    const auto content =
        govern::decrypt_message(*known.token_key, decode_hex(bearer.substr(kAccessTokenPrefix.size())).value_or(""));
    if (!content) refuse_caller("the access token is not this lake's");
    WireReader reader(*content);
    if (reader.number<int64_t>() <= now) refuse_caller("the access token has expired");
    secret = reader.rest();
  }
  const auto found = known.by_hash.find(hash_of_secret(secret));
  if (found == known.by_hash.end()) refuse_caller("the credential is not known");
  if (const std::string_view status = found->second.status(now); status != "active") {
    refuse_caller(std::format("the credential `{}` is {}", found->second.name, status));
  }
  return {found->second, std::move(secret)};
}

}  // namespace tarn::access
