#include "merge/exchange.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <filesystem>

namespace tarn::merge {

/// A bucket's keys should fit the processor's cache, while a task's buffers for all buckets stay few.
size_t Exchange::bucket_count_for(int64_t records) {
  constexpr int64_t kBucketRecords = 16 * 1024;
  constexpr uint64_t kMaxBuckets = 2048;
  return std::min(std::bit_ceil<uint64_t>(records / kBucketRecords + 1), kMaxBuckets);
}

Exchange::Writer::Writer(Exchange& exchange, int64_t buffer_bytes)
    : exchange_(exchange), buffers_(exchange.bucket_count()), buffer_bytes_(buffer_bytes) {}

void Exchange::Writer::add(ClaimKind kind, uint64_t hash, int64_t ordinal, std::string_view key,
                           std::string_view position) {
  held_bytes_ += static_cast<int64_t>(Claim::pack(kind, hash, ordinal, key, position, buffers_[bucket_of(hash)]));
  if (held_bytes_ >= buffer_bytes_) flush();
}

void Exchange::Writer::add_to(size_t bucket, std::string_view record) {
  buffers_[bucket] += record;
  held_bytes_ += std::ssize(record);
  if (held_bytes_ < buffer_bytes_) return;
  flush();
  // Records may come bucket after bucket, and each buffer would then keep room for all of them.
  for (std::string& buffer : buffers_) {
    if (buffer.capacity() * buffers_.size() > 4 * static_cast<size_t>(buffer_bytes_)) buffer.shrink_to_fit();
  }
}

void Exchange::Writer::flush() {
  exchange_.take(buffers_, held_bytes_);
  held_bytes_ = 0;
}

void Exchange::take(std::vector<std::string>& buffers, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  const bool fits = bytes <= free_bytes_;
  if (fits) free_bytes_ -= bytes;
  if (!fits && !spill_) spill_.emplace(std::filesystem::temp_directory_path(), O_TMPFILE | O_RDWR);
  for (size_t bucket = 0; bucket < buffers.size(); ++bucket) {
    std::string& buffer = buffers[bucket];
    if (buffer.empty()) continue;
    if (fits) {
      buckets_[bucket].push_back({.bytes = buffer});
    } else {
      spill_->write_at(spilled_bytes_, buffer);
      buckets_[bucket].push_back({.offset = spilled_bytes_, .size = std::ssize(buffer)});
      spilled_bytes_ += std::ssize(buffer);
    }
    buffer.clear();
  }
}

void Exchange::read(size_t bucket, const std::function<void(std::string_view records)>& visit) const {
  std::string read_back;
  for (const Chunk& chunk : buckets_[bucket]) {
    if (chunk.bytes.empty()) {
      read_back.resize(chunk.size);
      spill_->read_at(chunk.offset, read_back);
    }
    visit(chunk.bytes.empty() ? read_back : chunk.bytes);
  }
}

void Exchange::drain(size_t bucket, const std::function<void(std::string_view records)>& visit) {
  read(bucket, visit);
  buckets_[bucket].clear();
}

}  // namespace tarn::merge
