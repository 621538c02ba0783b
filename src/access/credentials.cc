#include "access/credentials.h"

#include <re2/re2.h>

#include <algorithm>
#include <format>

#include "base/binary_text.h"
#include "base/text.h"
#include "govern/aes.h"
#include "iceberg/json.h"
#include "observe/audit_log.h"
#include "observe/state_properties.h"
#include "project/table_names.h"

namespace tarn::access {
namespace {

constexpr std::string_view kCredentialPrefix = "tarn.credential.";
constexpr const char* kAccessKeyProperty = "tarn.access-key";
constexpr size_t kSecretBytes = 32;

void store_credential(const Credential& credential, iceberg::Properties& properties) {
  iceberg::Json json = {{"roles", credential.roles},
                        {"hash", credential.hash},
                        {"created-by", credential.created_by},
                        {"created-at-micros", credential.created_micros},
                        {"expires-at-micros", credential.expires_micros}};
  iceberg::set_if_present(json, "revoked-at-micros", credential.revoked_micros);
  properties[std::string(kCredentialPrefix) + credential.name] = iceberg::dump_json(json);
}

std::optional<Credential> find_credential(const iceberg::Properties& properties, const std::string& name) {
  const std::vector<Credential> all = credentials_in(properties);
  const auto found = std::ranges::find(all, name, &Credential::name);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

void add_access_key(iceberg::Properties& properties) {
  properties.emplace(kAccessKeyProperty, encode_hex(govern::random_bytes(kSecretBytes)));
}

}  // namespace

std::string hash_of_secret(std::string_view secret) {
  static const govern::Hmac hmac("tarn credential");
  return encode_hex(govern::bytes_of(hmac.of(secret)));
}

std::vector<Credential> credentials_in(const iceberg::Properties& properties) {
  std::vector<Credential> credentials;
  for (const auto& [key, text] : properties) {
    if (!key.starts_with(kCredentialPrefix)) continue;
    const iceberg::Json json = iceberg::parse_json(text);
    Credential& credential = credentials.emplace_back(
        Credential{.name = key.substr(kCredentialPrefix.size()),
                   .hash = iceberg::required_member<std::string>(json, "hash"),
                   .created_by = iceberg::required_member<std::string>(json, "created-by"),
                   .created_micros = iceberg::required_member<int64_t>(json, "created-at-micros"),
                   .expires_micros = iceberg::required_member<int64_t>(json, "expires-at-micros"),
                   .revoked_micros = iceberg::optional_member<int64_t>(json, "revoked-at-micros")});
    for (const iceberg::Json& role : iceberg::required_array(json, "roles"))
      credential.roles.push_back(iceberg::json_as<std::string>(role, "roles"));
  }
  return credentials;
}

NewCredential create_credential(const observe::RunContext& run, const std::string& name,
                                const std::vector<std::string>& roles, std::chrono::milliseconds lifetime) {
  static const RE2 allowed(R"([\w.@-]{1,63})");
  if (!RE2::FullMatch(name, allowed)) {
    throw Error(ErrorKind::kUsage, std::format("{} cannot name a credential", quote_for_message(name)),
                "use at most 63 letters, digits, `_`, `.`, `@` and `-`");
  }
  for (const std::string& role : roles) run.project.policy.role(role);
  const auto refuse_if_taken = [&](const iceberg::Properties& properties) {
    if (const auto known = find_credential(properties, name); !known || known->status(run.started_micros) != "active")
      return;
    throw Error(ErrorKind::kUsage, std::format("there is a credential `{}`", name),
                "revoke it first, or give the new one another name so that both work for a while");
  };
  refuse_if_taken(observe::load_state_properties(run.lake.catalog, project::access_table()));

  NewCredential made{{.name = name,
                      .roles = roles,
                      .created_by = observe::current_actor(),
                      .created_micros = run.started_micros,
                      .expires_micros = run.started_micros + lifetime.count() * 1000},
                     std::string(kSecretPrefix) + encode_hex(govern::random_bytes(kSecretBytes))};
  made.credential.hash = hash_of_secret(made.secret);
  observe::record_audit(run, {.action = "credential create",
                              .actor = made.credential.created_by,
                              .details = {{"name", name}, {"roles", join(roles, ",")}},
                              .via = "cli"});
  observe::change_state_properties(run, project::access_table(), [&](iceberg::Properties& properties) {
    refuse_if_taken(properties);
    add_access_key(properties);
    store_credential(made.credential, properties);
  });
  return made;
}

void revoke_credential(const observe::RunContext& run, const std::string& name) {
  observe::change_state_properties(run, project::access_table(), [&](iceberg::Properties& properties) {
    auto known = find_credential(properties, name);
    if (!known)
      throw Error(ErrorKind::kUsage, std::format("there is no credential {}", quote_for_message(name)),
                  "`tarn credential list` shows them");
    known->revoked_micros = known->revoked_micros.value_or(run.started_micros);
    store_credential(*known, properties);
  });
  observe::record_audit(
      run,
      {.action = "credential revoke", .actor = observe::current_actor(), .details = {{"name", name}}, .via = "cli"});
}

std::optional<govern::Hmac::Digest> derived_key(const iceberg::Properties& properties, std::string_view purpose) {
  const auto key = properties.find(kAccessKeyProperty);
  return key == properties.end() ? std::nullopt : std::optional(govern::Hmac(key->second).of(purpose));
}

std::function<std::string(std::string_view)> keyed_hash(const observe::RunContext& run, std::string_view purpose) {
  const auto key =
      derived_key(observe::change_state_properties(run, project::access_table(), add_access_key), purpose).value();
  return [hmac = govern::Hmac(govern::bytes_of(key))](std::string_view text) {
    const govern::Hmac::Digest digest = hmac.of(text);
    return encode_hex(govern::bytes_of(digest).substr(0, digest.size() / 2));
  };
}

}  // namespace tarn::access
