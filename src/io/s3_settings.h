#pragma once

#include <map>
#include <string>

namespace tarn::io {

/// What is empty comes from the AWS SDK's environment variables and profiles, as the credentials do.
struct S3Settings {
  std::string region;
  std::string endpoint;
  bool path_style = false;
  /// The KMS key of new objects, by the folder that they are in. That of "" is for all other places.
  std::map<std::string, std::string> kms_keys;
};

/// Credentials for one folder, as a catalog vends them. A region or an endpoint of the settings comes first.
struct S3Grant {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  std::string region;
  std::string endpoint;
  bool path_style = false;
};

}  // namespace tarn::io
