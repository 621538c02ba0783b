#include "project/server_settings.h"

#include <re2/re2.h>

#include <format>

#include "io/http.h"

namespace tarn::project {
namespace {

std::optional<ListenAddress> read_listen_address(ValueReader& reader, const YamlNode* node) {
  const auto text = reader.text(node);
  const auto address = text.and_then(parse_listen_address);
  if (text && !address) reader.refuse_value(*node, "HOST:PORT, such as 127.0.0.1:8181");
  return address;
}

void require_server_keys(ValueReader& reader, const YamlNode& map, std::string_view first, std::string_view second) {
  if (map.find(first) != nullptr && map.find(second) != nullptr) return;
  reader.refuse(map, std::format("`{}` needs `{}` and `{}`", map.key, first, second));
}

TlsFiles read_tls(ValueReader& reader, const YamlNode& node, const std::filesystem::path& root) {
  require_server_keys(reader, node, "certificate", "key");
  return {root / reader.local_path(node.find("certificate")).value_or(""),
          root / reader.local_path(node.find("key")).value_or("")};
}

void read_oidc_client(ValueReader& reader, const YamlNode& node, OidcSettings& oidc) {
  oidc.scope = "openid profile email";
  for (const auto& [key, text] : {std::pair("client_id", &oidc.client_id),
                                  {"client_secret", &oidc.client_secret},
                                  {"redirect_url", &oidc.redirect_url},
                                  {"scope", &oidc.scope}}) {
    const YamlNode* value = node.find(key);
    *text = reader.filled_text(value, "some text").value_or(*text);
    if (value != nullptr && node.find("client_id") == nullptr)
      reader.refuse(*value, std::format("`{}` needs `client_id`", key));
  }
  if (!std::format(" {} ", oidc.scope).contains(" openid "))
    reader.refuse_value(*node.find("scope"), "words with spaces between them, of which one is openid");
  const std::string& url = oidc.redirect_url;
  if (!url.empty() && !(io::is_private_url(url) && url.ends_with(kOidcCallbackPath))) {
    reader.refuse_value(*node.find("redirect_url"),
                        std::format("a URL that starts with https:// and ends with {}", kOidcCallbackPath));
  }
}

OidcSettings read_oidc(ValueReader& reader, const YamlNode& node, const std::filesystem::path& root) {
  require_server_keys(reader, node, "issuer", "audience");
  OidcSettings oidc;
  for (const auto& [key, text] : {std::pair("issuer", &oidc.issuer),
                                  {"audience", &oidc.audience},
                                  {"name_claim", &oidc.name_claim},
                                  {"groups_claim", &oidc.groups_claim}}) {
    *text = reader.filled_text(node.find(key), "some text").value_or(*text);
  }
  if (!oidc.issuer.empty() && !io::is_private_url(oidc.issuer))
    reader.refuse_value(*node.find("issuer"), "a URL that starts with https://");
  if (const auto file = reader.local_path(node.find("ca"))) oidc.trusted_certificates = root / *file;
  read_oidc_client(reader, node, oidc);
  return oidc;
}

StsSettings read_sts(ValueReader& reader, const YamlNode& node) {
  StsSettings sts{.role_arn = reader.filled_text(node.find("role_arn"), "a role's ARN").value_or(""),
                  .endpoint = reader.filled_text(node.find("endpoint"), "a URL").value_or("")};
  sts.duration = reader.duration(node.find("duration")).value_or(sts.duration);
  if (sts.duration < std::chrono::minutes(15) || sts.duration > std::chrono::hours(12)) {
    reader.refuse_value(*node.find("duration"), "from 15m to 12h");
  }
  return sts;
}

ServerLimits read_limits(ValueReader& reader, const YamlNode& node) {
  constexpr int64_t kMostOfAny = 1'000'000;
  ServerLimits limits;
  limits.body_bytes = reader.byte_size(node.find("body_size"), kKiB).value_or(limits.body_bytes);
  for (const auto& [key, count] : {std::pair("connections", &limits.connections),
                                   {"queries", &limits.queries},
                                   {"requests_per_second", &limits.requests_per_second}}) {
    *count = reader.count(node.find(key), kMostOfAny).value_or(*count);
    if (*count == 0) reader.refuse_value(*node.find(key), "at least 1");
  }
  return limits;
}

}  // namespace

std::optional<ListenAddress> parse_listen_address(const std::string& text) {
  static const RE2 address(R"((?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):(\d{1,5}))");
  constexpr int kLastPort = 65'535;
  std::string bracketed;
  std::string plain;
  int port = 0;
  if (!RE2::FullMatch(text, address, &bracketed, &plain, &port) || port > kLastPort) return std::nullopt;
  return ListenAddress{bracketed + plain, port};
}

ServerSettings read_server_settings(ValueReader& reader, const YamlNode* node, const std::filesystem::path& root) {
  ServerSettings settings;
  if (reader.map(node) == nullptr) return settings;
  settings.listen = read_listen_address(reader, node->find("listen")).value_or(settings.listen);
  settings.postgres_listen = read_listen_address(reader, node->find("postgres_listen"));
  settings.has_public_metrics = reader.boolean(node->find("public_metrics"));
  if (const YamlNode* tls = reader.map(node->find("tls"))) settings.tls = read_tls(reader, *tls, root);
  if (const YamlNode* oidc = reader.map(node->find("oidc"))) settings.oidc = read_oidc(reader, *oidc, root);
  if (const YamlNode* sts = reader.map(node->find("sts"))) settings.sts = read_sts(reader, *sts);
  if (const YamlNode* limits = reader.map(node->find("limits"))) settings.limits = read_limits(reader, *limits);

  const auto read_interval = [&](std::string_view key, std::chrono::milliseconds& interval) {
    interval = reader.duration(node->find(key)).value_or(interval);
    if (interval < std::chrono::milliseconds(10) || interval > std::chrono::days(31)) {
      reader.refuse_value(*node->find(key), "from 10ms to 31d");
    }
  };
  read_interval("batch_interval", settings.batch_interval);
  read_interval("file_interval", settings.file_interval);
  read_interval("model_interval", settings.model_interval);
  read_interval("upkeep_interval", settings.upkeep_interval);
  settings.batch_bytes = reader.byte_size(node->find("batch_size"), kKiB).value_or(settings.batch_bytes);
  return settings;
}

}  // namespace tarn::project
