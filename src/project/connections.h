#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/units.h"

namespace tarn::project {

/// One entry of `sources`: a database whose tables share a replication slot.
struct DatabaseSource {
  std::string name;
  std::string url;
  /// Why `url` cannot be had, such as an unset variable. It is for whoever connects to throw.
  std::optional<std::string> url_problem;
  std::string slot;
  std::string publication;
};

/// One entry of `sources`: a Kafka cluster, or Kinesis in one region.
struct StreamSource {
  std::string name;
  bool is_kinesis = false;
  /// Why a value cannot be had, such as an unset variable. It is for whoever connects to throw.
  std::optional<std::string> problem;

  std::string brokers;
  std::map<std::string, std::string> properties;
  bool has_schema_registry = false;
  std::string schema_registry;  // with no slash at its end
  std::string schema_registry_ca;

  std::string region;
  std::string endpoint;
};

struct ListenAddress {
  std::string host = "127.0.0.1";
  int port = 8181;
};

/// "HOST:PORT" or "[IPV6]:PORT". Port 0 is any free one.
std::optional<ListenAddress> parse_listen_address(const std::string& text);

/// Absolute paths of PEM files.
struct TlsFiles {
  std::string certificate;
  std::string key;
};

struct OidcSettings {
  std::string issuer;
  std::string audience;
  std::string name_claim = "sub";
  std::string groups_claim = "groups";
  std::string trusted_certificates;
  // The console's registration with the issuer, if it has one.
  std::string client_id;
  std::string client_secret;
  std::string redirect_url;
  std::string scope;
};

/// Where credentials for one table's files come from.
struct StsSettings {
  std::string role_arn;
  std::string endpoint;  // empty: the storage's, or else AWS's
  std::chrono::milliseconds duration = std::chrono::minutes(15);
};

struct ServerLimits {
  int64_t body_bytes = 16 * kMiB;
  int64_t connections = 256;             // of each protocol
  int64_t queries = 16;                  // at once
  int64_t requests_per_second = 10'000;  // of one caller
};

/// The section `server`.
struct ServerSettings {
  ListenAddress listen;
  std::optional<ListenAddress> postgres_listen;
  std::optional<TlsFiles> tls;
  std::optional<bool> has_public_metrics;  // none: on loopback alone
  std::optional<OidcSettings> oidc;
  std::optional<StsSettings> sts;
  ServerLimits limits;
  std::chrono::milliseconds batch_interval = std::chrono::seconds(1);
  int64_t batch_bytes = 64 * kMiB;
  std::chrono::milliseconds file_interval = std::chrono::seconds(10);
  std::chrono::milliseconds model_interval = std::chrono::minutes(1);
  std::chrono::milliseconds upkeep_interval = std::chrono::seconds(30);
};

}  // namespace tarn::project
