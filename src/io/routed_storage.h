#pragma once

#include <mutex>
#include <utility>

#include "io/local_storage.h"
#include "io/location.h"
#include "io/s3_storage.h"

namespace tarn::io {

/// Every kind of storage, by the location's scheme. The AWS SDK starts with the first location on S3.
class RoutedStorage final : public Storage {
 public:
  explicit RoutedStorage(S3Settings settings = {}) : settings_(std::move(settings)) {}

  std::unique_ptr<InputFile> open(const std::string& location) override { return of(location).open(location); }
  std::unique_ptr<OutputFile> create(const std::string& location) override { return of(location).create(location); }
  void remove(const std::string& location) override { of(location).remove(location); }
  std::optional<FileInfo> stat(const std::string& location) override { return of(location).stat(location); }
  std::vector<FileInfo> list(const std::string& folder) override { return of(folder).list(folder); }
  void sync() override { local_.sync(); }

 private:
  Storage& of(const std::string& location) {
    if (!is_on_s3(location)) return local_;
    std::call_once(s3_opened_, [&] { s3_ = open_s3_storage(settings_); });
    return *s3_;
  }

  S3Settings settings_;
  LocalStorage local_;
  std::once_flag s3_opened_;
  std::unique_ptr<Storage> s3_;
};

}  // namespace tarn::io
