#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "base/error.h"

namespace tarn {

/// Takes a network message apart, whose numbers are big-endian. Throws kInvalidData for one that ends too soon.
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  std::string_view rest() const { return rest_; }

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) [[unlikely]] {
      throw Error(ErrorKind::kInvalidData, "a message is cut short");
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  char symbol() { return bytes(1).front(); }

  template <typename Integer>
  Integer number() {
    Integer value;
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return std::byteswap(value);
  }

  /// Up to a zero byte.
  std::string_view text() {
    const std::string_view taken = bytes(rest_.find('\0'));
    bytes(1);
    return taken;
  }

 private:
  std::string_view rest_;
};

/// Appends what WireReader::number() reads.
template <typename Integer>
void append_wire_number(std::string& message, Integer value) {
  value = std::byteswap(value);
  message.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace tarn
