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

}  // namespace tarn::io
