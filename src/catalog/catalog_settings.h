#pragma once

#include <string>

namespace tarn::catalog {

struct RestSettings {
  std::string url;
  std::string warehouse;  // the server's name for it
  std::string trusted_certificates;
  bool chooses_locations = false;  // of new tables

  std::string token;
  // OAuth2's client credentials.
  std::string client_id;
  std::string client_secret;
  std::string token_url;
  std::string scope = "catalog";
  // SigV4, if there is a service.
  std::string signing_service;
  std::string signing_region;
};

struct GlueSettings {
  std::string region;
  std::string endpoint;
  std::string database_prefix;
};

}  // namespace tarn::catalog
