#include "merge/key_segment.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/units.h"
#include "merge/hash_order.h"
#include "merge/packing.h"

namespace tarn::merge {
namespace {

/// The seed of the description's checksum. Change it with the layout, or with the hashes of KeyColumns.
constexpr uint64_t kSegmentFormat = 1;

struct SegmentEnd {
  uint64_t blocks;
  uint64_t checksum;  // of the description
};

/// With some room in each, so that few entries spill into the next.
size_t home_blocks_for(int64_t rows) { return static_cast<size_t>(rows) / (SegmentBlock::kEntries - 5) + 1; }

uint64_t checksum_of(const SegmentBlock& block, uint64_t seed, size_t number) {
  return XXH3_64bits(&block, offsetof(SegmentBlock, checksum)) ^ (seed + number);
}

uint64_t checksum_of(std::string_view description) {
  return XXH3_64bits_withSeed(description.data(), description.size(), kSegmentFormat);
}

}  // namespace

SegmentEntry SegmentEntry::of(const KeyProbe& key, uint64_t seed, uint32_t row) {
  return {key.hash, static_cast<uint32_t>(XXH3_64bits_withSeed(key.key.data(), key.key.size(), seed)), row};
}

int64_t SegmentDescription::rows() const {
  int64_t count = 0;
  for (const IndexedFile& file : files) count += file.rows;
  return count;
}

SegmentWriter::SegmentWriter(const std::filesystem::path& path, SegmentDescription description)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL, 0600),
      description_(std::move(description)),
      home_blocks_(home_blocks_for(description_.rows())) {}

SegmentWriter::~SegmentWriter() {
  if (std::error_code ignored; !is_closed_) std::filesystem::remove(file_.path(), ignored);
}

void SegmentWriter::add(std::span<const SegmentEntry> entries) {
  for (const SegmentEntry& entry : entries) {
    const size_t home = stretch_of(entry.hash, home_blocks_);
    while (block_number_ < home || block_.count == SegmentBlock::kEntries) end_block();
    block_.entries[block_.count++] = entry;
  }
}

void SegmentWriter::end_block() {
  block_.checksum = checksum_of(block_, description_.seed, block_number_++);
  pack(std::exchange(block_, {}), unwritten_);
  if (std::ssize(unwritten_) < 256 * kKiB) return;
  file_.write_at(size_bytes_, unwritten_);
  size_bytes_ += std::ssize(unwritten_);
  unwritten_.clear();
}

void SegmentWriter::close() {
  while (block_number_ < home_blocks_ || block_.count > 0) end_block();
  std::string description;
  pack_sized(description_.signature, description);
  pack(description_.seed, description);
  for (const IndexedFile& file : description_.files) {
    pack_sized(file.path, description);
    pack(std::array{file.size_bytes, file.rows}, description);
  }
  unwritten_ += description;
  pack(SegmentEnd{block_number_, checksum_of(description)}, unwritten_);
  file_.write_at(size_bytes_, unwritten_);
  file_.close();
  is_closed_ = true;
}

std::unique_ptr<KeySegment> KeySegment::open(const std::filesystem::path& path) {
  try {
    auto segment = std::make_unique<KeySegment>(path);
    return segment->read_description() ? std::move(segment) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

bool KeySegment::read_description() {
  constexpr int64_t kMostDescriptionBytes = 256 * kMiB;
  SegmentEnd end{};
  const int64_t size = file_.size_bytes() - int64_t{sizeof end};
  if (size < 0) return false;
  file_.read_at(size, {reinterpret_cast<char*>(&end), sizeof end});
  if (end.blocks > size / sizeof(SegmentBlock)) return false;
  const auto start = static_cast<int64_t>(end.blocks * sizeof(SegmentBlock));
  if (size - start > kMostDescriptionBytes) return false;
  std::string description(size - start, '\0');
  file_.read_at(start, description);
  if (checksum_of(description) != end.checksum) return false;

  std::string_view rest = description;
  description_.signature = unpack_sized(rest);
  description_.seed = unpack<uint64_t>(rest);
  int64_t rows = 0;
  while (!rest.empty()) {
    const std::string_view path = unpack_sized(rest);
    const auto [size_bytes, file_rows] = unpack<std::array<int64_t, 2>>(rest);
    description_.files.push_back({std::string(path), size_bytes, file_rows});
    first_rows_.push_back(std::exchange(rows, rows + file_rows));
  }
  home_blocks_ = home_blocks_for(rows);
  blocks_ = end.blocks;
  return true;
}

/// Reads the blocks of keys that lie close together in one call.
class KeySegment::Window {
 public:
  explicit Window(const KeySegment& segment) : segment_(segment) {}

  /// Null if it is damaged. `next_keys` are those whose blocks will be asked for after it.
  const SegmentBlock* block(size_t number, std::span<const KeyProbe> next_keys) {
    if (number < first_ || number >= first_ + count_) read_from(number, next_keys);
    const SegmentBlock& found = blocks_[number - first_];
    if (number != last_checked_ && found.checksum != checksum_of(found, segment_.description_.seed, number)) {
      return nullptr;
    }
    last_checked_ = number;
    return &found;
  }

 private:
  static constexpr size_t kMostBlocks = 256;
  /// Reading so many blocks in vain costs about as much as another call.
  static constexpr size_t kGapBlocks = 8;

  void read_from(size_t number, std::span<const KeyProbe> next_keys) {
    size_t last = number;
    for (const KeyProbe& key : next_keys) {
      const size_t home = stretch_of(key.hash, segment_.home_blocks_);
      if (home > last + kGapBlocks || home + 2 > number + kMostBlocks) break;
      last = std::max(last, home);
    }
    first_ = number;
    count_ = std::min(last + 2, segment_.blocks_) - number;  // one more, which entries may have spilled into
    segment_.file_.read_at(static_cast<int64_t>(number * sizeof(SegmentBlock)),
                           {reinterpret_cast<char*>(blocks_.data()), count_ * sizeof(SegmentBlock)});
  }

  const KeySegment& segment_;
  std::vector<SegmentBlock> blocks_ = std::vector<SegmentBlock>(kMostBlocks);
  size_t first_ = 0;
  size_t count_ = 0;
  size_t last_checked_ = SIZE_MAX;
};

bool KeySegment::find(std::span<const KeyProbe> keys, const Visitor& visit) const {
  Window window(*this);
  for (; !keys.empty(); keys = keys.subspan(1)) {
    const KeyProbe& key = keys.front();
    for (size_t number = stretch_of(key.hash, home_blocks_); number < blocks_; ++number) {
      const SegmentBlock* block = nullptr;
      try {
        block = window.block(number, keys.subspan(1));
      } catch (const Error&) {
        return false;
      }
      if (block == nullptr) return false;
      for (const SegmentEntry& entry : std::span(block->entries).first(block->count)) {
        if (entry.hash != key.hash || entry.check != SegmentEntry::of(key, description_.seed, 0).check) continue;
        const size_t file = std::ranges::upper_bound(first_rows_, int64_t{entry.row}) - first_rows_.begin() - 1;
        visit(key, file, entry.row - first_rows_[file]);
      }
      if (block->count < SegmentBlock::kEntries || block->entries.back().hash > key.hash) break;
    }
  }
  return true;
}

}  // namespace tarn::merge
