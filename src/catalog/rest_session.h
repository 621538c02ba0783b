#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/error.h"
#include "catalog/catalog_settings.h"
#include "iceberg/json.h"
#include "io/http.h"

namespace tarn::catalog {

struct RestAnswer {
  int status = 0;  // 0 if none came
  iceberg::Json body;
  std::string failure;  // for people, unless it is a success

  bool is_success() const { return status / 100 == 2; }
  /// Throws kIo unless it is a success.
  const iceberg::Json& result() const;
};

/// Authenticated requests to an Iceberg REST catalog. A path starts after `/v1/PREFIX/`. Safe to call from any thread.
class RestSession {
 public:
  RestSession(RestSettings settings, Clock& clock) : settings_(std::move(settings)), clock_(clock) {}

  /// Tries again while the server is away or busy.
  RestAnswer get(const std::string& path);
  /// Sends it once. It throws only before that.
  RestAnswer send(std::string_view method, const std::string& path, const iceberg::Json& body = {});

 private:
  std::string url_of(const std::string& path);
  RestAnswer patiently(const std::string& url);
  RestAnswer exchange(std::string_view method, const std::string& url, const iceberg::Json& body);
  RestAnswer transmit(std::string_view method, io::HttpRequest request, std::string_view body) const;
  /// `refused` is one that the server no longer takes.
  std::string bearer_token(const std::string& refused);

  const RestSettings settings_;
  Clock& clock_;
  std::mutex base_mutex_;
  std::string base_url_;
  std::mutex token_mutex_;
  std::string token_;
  int64_t token_renewal_micros_ = 0;
};

}  // namespace tarn::catalog
