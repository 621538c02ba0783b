#pragma once

#include <fcntl.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/descriptor.h"

// One file of a key index: a hash table from keys to the rows of some data files. It is blocks of entries in the order
// of their hashes, and then a description. Both have checksums, so it is never synced.
namespace tarn::merge {

/// A key to look up. `hash` is KeyColumns'.
struct KeyProbe {
  uint64_t hash = 0;
  std::string_view key;
};

/// A key is told from others by its hash and by a second one, whose seed is the segment's own.
struct SegmentEntry {
  static SegmentEntry of(const KeyProbe& key, uint64_t seed, uint32_t row);

  uint64_t hash = 0;
  uint32_t check = 0;
  uint32_t row = 0;  // numbered through the segment's files
};

struct IndexedFile {
  std::string path;
  int64_t size_bytes = 0;
  int64_t rows = 0;

  auto operator<=>(const IndexedFile&) const = default;
};

struct SegmentDescription {
  std::string signature;  // of all else that the entries depend on
  uint64_t seed = 0;
  std::vector<IndexedFile> files;

  int64_t rows() const;
};

/// An entry is in the block that its hash falls in or, if that is full, in the next that is not.
struct SegmentBlock {
  static constexpr size_t kEntries = 31;

  std::array<SegmentEntry, kEntries> entries;
  uint64_t count = 0;
  uint64_t checksum = 0;
};

/// Its calls throw kIo. Destroying it before close() removes the file.
class SegmentWriter {
 public:
  SegmentWriter(const std::filesystem::path& path, SegmentDescription description);
  ~SegmentWriter();

  /// In the order of their hashes, from call to call too.
  void add(std::span<const SegmentEntry> entries);
  void close();

 private:
  void end_block();

  io::Descriptor file_;
  SegmentDescription description_;
  size_t home_blocks_;
  SegmentBlock block_;
  size_t block_number_ = 0;
  std::string unwritten_;
  int64_t size_bytes_ = 0;
  bool is_closed_ = false;
};

class KeySegment {
 public:
  /// Null if the file is gone, unfinished or damaged.
  static std::unique_ptr<KeySegment> open(const std::filesystem::path& path);

  explicit KeySegment(const std::filesystem::path& path) : file_(path, O_RDONLY) {}

  const std::filesystem::path& path() const { return file_.path(); }
  const SegmentDescription& description() const { return description_; }

  using Visitor = std::function<void(const KeyProbe& key, size_t file, int64_t row)>;
  /// Visits every row of these keys, which are in the order of their hashes. False if a block is damaged or cannot be
  /// read. From any thread.
  bool find(std::span<const KeyProbe> keys, const Visitor& visit) const;

 private:
  class Window;

  bool read_description();

  io::Descriptor file_;
  SegmentDescription description_;
  std::vector<int64_t> first_rows_;  // of its files
  size_t home_blocks_ = 0;
  size_t blocks_ = 0;
};

}  // namespace tarn::merge
