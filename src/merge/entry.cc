#include "merge/entry.h"

#include <array>

#include "merge/packing.h"

namespace tarn::merge {
namespace {

struct EntryHeader {
  uint64_t hash;
  uint64_t ordinal : 48;
  EntryKind kind : 6;
  bool is_new : 1;
  bool is_insert : 1;
  uint8_t tracked_size;
  uint8_t untracked_size;
  uint16_t cell_count;
  uint32_t key_size;
  uint32_t position_size;
  int64_t time;
} __attribute__((packed));

}  // namespace

void Entry::pack_into(std::string& bytes) const {
  pack(EntryHeader{hash, static_cast<uint64_t>(ordinal), kind, is_new, is_insert, static_cast<uint8_t>(tracked.size()),
                   static_cast<uint8_t>(untracked.size()), static_cast<uint16_t>(cells.size()),
                   static_cast<uint32_t>(key.size()), static_cast<uint32_t>(position.size()), time},
       bytes);
  if (!is_change()) pack(std::array{valid_to, row_id}, bytes);
  bytes.append(key).append(position).append(tracked).append(untracked);
  if (!cells.empty()) bytes.append(reinterpret_cast<const char*>(cells.data()), cells.size_bytes());
}

Entry Entry::unpack_from(std::span<char>& packed) {
  std::string_view bytes(packed);
  const auto header = unpack<EntryHeader>(bytes);
  Entry entry{.hash = header.hash,
              .ordinal = static_cast<int64_t>(header.ordinal),
              .kind = header.kind,
              .is_new = header.is_new,
              .is_insert = header.is_insert,
              .time = header.time};
  if (!entry.is_change()) {
    entry.valid_to = unpack<int64_t>(bytes);
    entry.row_id = unpack<int64_t>(bytes);
  }
  entry.key = unpack_bytes(bytes, header.key_size);
  entry.position = unpack_bytes(bytes, header.position_size);
  entry.tracked = unpack_bytes(bytes, header.tracked_size);
  entry.untracked = unpack_bytes(bytes, header.untracked_size);
  packed = packed.last(bytes.size());
  entry.cells = {reinterpret_cast<CellRef*>(packed.data()), header.cell_count};
  packed = packed.subspan(entry.cells.size_bytes());
  return entry;
}

}  // namespace tarn::merge
