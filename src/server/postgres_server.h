#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "server/service.h"
#include "server/tls.h"

namespace tarn::server {

class PortalRunner;
class PostgresWire;

/// Speaks Postgres's protocol on threads of its own, from its start until it is destroyed. The password is the
/// credential.
class PostgresServer {
 public:
  /// Throws kIo if it cannot listen there. With `settings.tls` it takes no connection without.
  PostgresServer(const project::ListenAddress& address, const project::ServerSettings& settings,
                 CurrentService current);
  ~PostgresServer();

  /// With the port that it got.
  const std::string& address() const { return address_; }

 private:
  void accept_connections();
  void serve(int socket, const std::string& peer, bool is_beyond_limit);
  /// The parameters of its StartupMessage. Nothing if it only came to cancel.
  std::optional<std::map<std::string, std::string>> greet(PostgresWire& wire);
  void converse(PostgresWire& wire, const std::map<std::string, std::string>& parameters, const std::string& peer);

  const project::ServerLimits limits_;
  const TlsContext tls_;
  const CurrentService current_;
  int listener_ = -1;
  std::string address_;

  std::mutex mutex_;
  bool is_stopping_ = false;
  std::set<int> sockets_;
  std::map<std::string, PortalRunner*> by_cancel_key_;
  std::jthread acceptor_;
};

}  // namespace tarn::server
