#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/calendar.h"

namespace tarn::server {

/// Who has signed in to this process. It outlives the versions of the project. Safe to use from any thread.
class Sessions {
 public:
  static constexpr int64_t kLifetimeMicros = 12 * kMicrosPerHour;

  struct Session {
    std::string name;
    /// What it signed in with, which is checked again at each request. The local user has none.
    std::optional<std::string> bearer;
    int64_t expires_micros = 0;
  };

  /// Gives the cookie's value. A caller with many sessions loses its oldest.
  std::string start(const std::string& name, std::optional<std::string> bearer, int64_t now_micros);
  std::optional<Session> find(const std::string& cookie, int64_t now_micros) const;
  void end(const std::string& cookie);

  /// Calls `show` with the code of a one-time link: now, and again whenever the last has been used.
  void offer_links(std::function<void(const std::string& code)> show);
  bool offers_links() const;
  /// True once for each code.
  bool redeem_link(const std::string& code);

 private:
  void renew_link();

  mutable std::mutex mutex_;
  std::map<std::string, Session> by_hash_;  // so that the time of a look-up tells nothing of a cookie
  std::function<void(const std::string& code)> show_link_;
  std::string link_hash_;
};

}  // namespace tarn::server
