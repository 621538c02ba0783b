#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tarn::io {

struct HttpRequest {
  std::string url;  // http or https, percent-encoded
  std::vector<std::pair<std::string, std::string>> headers;
  std::string trusted_certificates;  // a PEM file; empty for the default authorities
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

struct HttpResponse {
  int status = 0;
  std::string body;
};

/// Short exchanges with a server. Safe to call from any thread.
class Http {
 public:
  virtual ~Http() = default;

  /// Any status is a response, and a redirect is not followed. Throws kIo if there is none; the message repeats
  /// nothing of the request, which may hold secrets.
  virtual HttpResponse get(const HttpRequest& request) = 0;
  virtual HttpResponse post(const HttpRequest& request, std::string_view body) = 0;
};

/// Gives up on a body of more than 4MB.
class CurlHttp final : public Http {
 public:
  HttpResponse get(const HttpRequest& request) override;
  HttpResponse post(const HttpRequest& request, std::string_view body) override;
};

}  // namespace tarn::io
