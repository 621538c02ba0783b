#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tarn::merge {

enum class ClaimKind : uint8_t {
  kRow,           // in silver
  kTruncatedRow,  // likewise, and already marked as removed
  kTombstone,     // in its side table
  kUpsert,        // this and the next: in bronze, not yet merged
  kDelete,
};

/// One row's claim to be the latest word on its key, as a view of its packed bytes: a header, the key, the position.
class Claim {
 public:
  struct Header {
    uint64_t hash;
    uint64_t ordinal : 48;  // in its FileSet
    ClaimKind kind : 8;
    uint64_t position_size : 8;
    uint32_t key_size;
  } __attribute__((packed));

  static constexpr size_t kMaxPositionBytes = 255;

  /// Appends a claim to `bytes`, and gives its size.
  static size_t pack(ClaimKind kind, uint64_t hash, int64_t ordinal, std::string_view key, std::string_view position,
                     std::string& bytes) {
    position = position.substr(0, kMaxPositionBytes);  // only another engine's rows can have longer ones
    const Header header{hash, static_cast<uint64_t>(ordinal), kind, position.size(), static_cast<uint32_t>(key.size())};
    const size_t start = bytes.size();
    const size_t size = sizeof header + key.size() + position.size();
    bytes.resize_and_overwrite(start + size, [&](char* packed, size_t) {
      std::memcpy(packed + start, &header, sizeof header);
      key.copy(packed + start + sizeof header, key.size());
      position.copy(packed + start + sizeof header + key.size(), position.size());
      return start + size;
    });
    return size;
  }

  explicit Claim(const char* packed) : packed_(packed) { std::memcpy(&header_, packed, sizeof header_); }

  uint64_t hash() const { return header_.hash; }
  int64_t ordinal() const { return header_.ordinal; }
  ClaimKind kind() const { return header_.kind; }
  bool is_change() const { return kind() >= ClaimKind::kUpsert; }
  std::string_view key() const { return {packed_ + sizeof header_, header_.key_size}; }
  std::string_view position() const { return {key().end(), header_.position_size}; }
  std::string_view bytes() const { return {packed_, position().end()}; }

  /// The log decides. At one position, arrival does: what is new comes after what was merged before.
  bool beats(const Claim& other) const {
    if (const int order = position().compare(other.position()); order != 0) return order > 0;
    if (is_change() != other.is_change()) return is_change();
    return ordinal() > other.ordinal();
  }

 private:
  const char* packed_;
  Header header_;
};

}  // namespace tarn::merge
