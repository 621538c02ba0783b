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

/// The section `server`.
struct ServerSettings {
  ListenAddress listen;
  std::chrono::milliseconds batch_interval = std::chrono::seconds(1);
  int64_t batch_bytes = 64 * kMiB;
  std::chrono::milliseconds file_interval = std::chrono::seconds(10);
  std::chrono::milliseconds model_interval = std::chrono::minutes(1);
  std::chrono::milliseconds upkeep_interval = std::chrono::seconds(30);
};

}  // namespace tarn::project
