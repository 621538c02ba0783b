#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "project/connections.h"

namespace httplib {
class Server;
}

namespace tarn::server {

struct Page {
  int status = 200;
  std::string content_type;
  std::string body;
};

/// Answers GET requests on threads of its own, from its start until it is destroyed.
class HttpServer {
 public:
  using Routes = std::map<std::string, std::function<Page()>>;

  /// Throws kIo if it cannot listen there.
  HttpServer(const project::ListenAddress& address, const Routes& routes);
  ~HttpServer();

  /// With the port that it got.
  const std::string& url() const { return url_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::jthread listener_;
};

}  // namespace tarn::server
