#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

namespace tarn::govern {

/// HMAC-SHA-256 under one key, for many short messages. Safe to share among threads.
class Hmac {
 public:
  using Digest = std::array<char, 32>;

  explicit Hmac(std::string_view key);

  Digest of(std::string_view message) const;
  /// The first half of each message's digest. The processor overlaps their work, so this is quicker than one by one.
  void halves_of(std::span<const std::string_view> messages, std::span<std::array<char, 16>> halves) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

template <size_t Size>
std::string_view bytes_of(const std::array<char, Size>& bytes) {
  return {bytes.data(), Size};
}

}  // namespace tarn::govern
