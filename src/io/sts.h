#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "io/http.h"
#include "io/s3_settings.h"

namespace tarn::io {

struct FolderAccess {
  std::string folder;  // on S3
  bool may_write = false;
  std::string holder;  // for the store's own logs
  std::chrono::seconds duration{};
  std::vector<std::string> read_only_folders;  // where it has had files before
};

/// Asks STS for credentials that reach this folder alone. A writer's cannot write a table's metadata files, which only
/// its catalog writes. An empty endpoint is the storage's, or else AWS's. Throws kIo if STS refuses.
S3Grant assume_role(Http& http, const S3Settings& storage, const std::string& endpoint, const std::string& role_arn,
                    const FolderAccess& access);

}  // namespace tarn::io
