#include "server/http_server.h"

#include <httplib.h>

#include <format>

#include "base/error.h"

namespace tarn::server {

HttpServer::HttpServer(const project::ListenAddress& address, const Routes& routes)
    : server_(std::make_unique<httplib::Server>()) {
  for (const auto& [path, answer] : routes) {
    server_->Get(path, [answer](const httplib::Request& /*request*/, httplib::Response& response) {
      Page page = answer();
      response.status = page.status;
      response.set_content(std::move(page.body), page.content_type);
    });
  }
  server_->set_payload_max_length(0);
  server_->set_keep_alive_timeout(1);  // stopping waits for open connections
  // The library's default would let a second process share the port.
  server_->set_socket_options([](socket_t socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  const int port = address.port == 0                                   ? server_->bind_to_any_port(address.host)
                   : server_->bind_to_port(address.host, address.port) ? address.port
                                                                       : -1;
  const std::string host = address.host.contains(':') ? std::format("[{}]", address.host) : address.host;
  if (port < 0) {
    throw Error(ErrorKind::kIo, std::format("cannot listen on {}:{}", host, address.port),
                "the port may be taken, or the address not this machine's; choose another with --listen");
  }
  url_ = std::format("http://{}:{}", host, port);
  listener_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace tarn::server
