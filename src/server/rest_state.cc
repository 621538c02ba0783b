#include "server/rest_state.h"

#include "io/location.h"

namespace tarn::server {
namespace {

void add_kms_key(const io::S3Settings& storage, const std::string& folder, iceberg::Properties& config) {
  for (const auto& [place, key] : storage.kms_keys) {  // the innermost comes last
    if (!place.empty() && !io::is_inside(folder, place)) continue;
    config["s3.sse.type"] = "kms";
    config["s3.sse.key"] = key;
  }
}

}  // namespace

iceberg::Properties RestState::storage_config(io::FolderAccess access, const std::function<bool()>& may_be_given) {
  const io::S3Settings& storage = project_.storage;
  iceberg::Properties config;
  if (!storage.endpoint.empty()) config["s3.endpoint"] = storage.endpoint;
  if (storage.path_style) config["s3.path-style-access"] = "true";
  if (!storage.region.empty()) config["client.region"] = storage.region;
  if (access.may_write) add_kms_key(storage, access.folder, config);
  const auto& sts = project_.server.sts;
  if (!sts) return config;

  const std::tuple key(access.holder, access.folder, access.may_write);
  if (const auto known = configs_.find(key)) return *known;
  if (!may_be_given()) return config;
  access.duration = std::chrono::floor<std::chrono::seconds>(sts->duration);
  const int64_t expires_ms = clock_.now_micros() / 1000 + sts->duration.count();
  const io::S3Grant grant = io::assume_role(http_, storage, sts->endpoint, sts->role_arn, access);
  config.insert({{"s3.access-key-id", grant.access_key},
                 {"s3.secret-access-key", grant.secret_key},
                 {"s3.session-token", grant.session_token},
                 {"s3.session-token-expires-at-ms", std::to_string(expires_ms)},
                 {"client.region", grant.region}});
  return *configs_.keep(key, std::move(config), sts->duration / 3);
}

}  // namespace tarn::server
