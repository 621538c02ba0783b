#include "server/session_store.h"

#include <utility>

#include "access/credentials.h"
#include "base/binary_text.h"
#include "govern/aes.h"

namespace tarn::server {
namespace {

constexpr int kMostSessionsOfOneCaller = 64;

std::string new_session_secret() { return encode_hex(govern::random_bytes(32)); }

}  // namespace

std::string Sessions::start(const std::string& name, std::optional<std::string> bearer, int64_t now_micros) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_hash_, [&](const auto& entry) { return entry.second.expires_micros <= now_micros; });
  std::multimap<int64_t, std::string> own;
  for (const auto& [hash, session] : by_hash_) {
    if (session.name == name) own.emplace(session.expires_micros, hash);
  }
  if (std::ssize(own) >= kMostSessionsOfOneCaller) by_hash_.erase(own.begin()->second);
  std::string cookie = new_session_secret();
  by_hash_[access::hash_of_secret(cookie)] = {name, std::move(bearer), now_micros + kLifetimeMicros};
  return cookie;
}

std::optional<Sessions::Session> Sessions::find(const std::string& cookie, int64_t now_micros) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_hash_.find(access::hash_of_secret(cookie));
  if (found == by_hash_.end() || found->second.expires_micros <= now_micros) return std::nullopt;
  return found->second;
}

void Sessions::end(const std::string& cookie) {
  const std::scoped_lock lock(mutex_);
  by_hash_.erase(access::hash_of_secret(cookie));
}

void Sessions::offer_links(std::function<void(const std::string& code)> show) {
  const std::scoped_lock lock(mutex_);
  show_link_ = std::move(show);
  renew_link();
}

bool Sessions::offers_links() const {
  const std::scoped_lock lock(mutex_);
  return !link_hash_.empty();
}

bool Sessions::redeem_link(const std::string& code) {
  const std::scoped_lock lock(mutex_);
  if (access::hash_of_secret(code) != link_hash_) return false;
  renew_link();
  return true;
}

void Sessions::renew_link() {
  const std::string code = new_session_secret();
  link_hash_ = access::hash_of_secret(code);
  show_link_(code);
}

}  // namespace tarn::server
