#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.h"
#include "io/http.h"
#include "project/connections.h"

namespace tarn::access {

struct OidcIdentity {
  std::string name;
  std::vector<std::string> groups;
};

/// Checks tokens against one provider's published keys, which it fetches as needed. Safe to call from any thread.
class OidcVerifier {
 public:
  /// They must outlive it.
  OidcVerifier(const project::OidcSettings& settings, io::Http& http, Clock& clock)
      : settings_(settings), http_(http), clock_(clock) {}

  /// Throws kUnauthenticated, or kIo if the provider's keys cannot be had.
  OidcIdentity verify(const std::string& token);

 private:
  struct Keys;

  std::shared_ptr<const Keys> keys_with(const std::string& key_id);
  std::shared_ptr<const Keys> fetch_keys();

  const project::OidcSettings& settings_;
  io::Http& http_;
  Clock& clock_;
  std::atomic<std::shared_ptr<const Keys>> keys_;
  std::mutex fetch_mutex_;
  int64_t next_fetch_micros_ = 0;
};

}  // namespace tarn::access
