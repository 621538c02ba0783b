#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "base/units.h"
#include "io/storage.h"

namespace tarn::io {

/// A file in a store where each request is dear. Small reads share blocks, and reading in order fetches ahead.
/// Blocks are counted from the end, so the request that opens a file brings a small one whole, or else its footer.
class BlockReader final : public InputFile {
 public:
  static constexpr int64_t kBlockBytes = kMiB;

  /// Fills the buffer, or throws. Called from any thread.
  using Fetch = std::function<void(int64_t offset, std::span<char> buffer)>;

  /// `last_block` is the file's last kBlockBytes, or all of it.
  BlockReader(std::string location, int64_t size_bytes, std::string last_block, Fetch fetch);

  int64_t size_bytes() const override { return size_bytes_; }
  void read_at(int64_t offset, std::span<char> buffer) const override;

 private:
  using Bytes = std::shared_ptr<const std::string>;

  struct Block {
    Bytes bytes;
    int64_t served_bytes = 0;
    uint64_t last_use = 0;
  };

  int64_t index_of(int64_t offset) const { return (offset + padding_) / kBlockBytes; }
  int64_t start_of(int64_t index) const;
  /// Fetches it if need be, together with the missing blocks up to `last_wanted`.
  Bytes block(int64_t index, int64_t last_wanted, int64_t served_bytes) const;
  void evict() const;

  std::string location_;
  int64_t size_bytes_;
  int64_t padding_;  // what the first block lacks
  Fetch fetch_;
  mutable std::mutex mutex_;
  mutable std::map<int64_t, Block> blocks_;
  mutable uint64_t uses_ = 0;
};

}  // namespace tarn::io
