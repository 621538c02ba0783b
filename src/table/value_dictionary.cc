#include "table/value_dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/units.h"

namespace tarn::table {

[[gnu::always_inline]] inline ValueDictionary::Slot& ValueDictionary::slot_of(std::string_view value, uint64_t head) {
  const bool is_short = value.size() <= sizeof head;
  for (size_t place = is_short ? XXH3_64bits(&head, sizeof head) : XXH3_64bits(value.data(), value.size());; ++place) {
    Slot& slot = slots_[place & (slots_.size() - 1)];
    if (slot.index < 0) return slot;
    if (slot.head == head && slot.size == value.size() &&
        (is_short || std::memcmp(&bytes_[offsets_[slot.index]], value.data(), value.size()) == 0)) {
      return slot;
    }
  }
}

std::optional<int16_t> ValueDictionary::enter(std::string_view value, uint64_t head) {
  const size_t index = offsets_.size() - 1;
  if (index == INT16_MAX || std::ssize(bytes_) >= kMiB) return std::nullopt;
  bytes_ += value;
  offsets_.push_back(static_cast<int32_t>(bytes_.size()));
  slot_of(value, head) = {head, static_cast<uint32_t>(value.size()), static_cast<int16_t>(index)};
  if (4 * index > slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.index >= 0) slot_of({&bytes_[offsets_[slot.index]], slot.size}, slot.head) = slot;
    }
  }
  return static_cast<int16_t>(index);
}

bool ValueDictionary::add(const PlainValues& values, SmallNumbers& indexes) {
  if (values.count > 0) width_ = values.width;
  const char* end = values.all().end();
  const size_t start = indexes.size();
  indexes.resize(start + values.count);
  for (size_t row = 0; row < values.count; ++row) {
    const std::string_view value = values.at(row);
    const uint64_t head = head_of(value, end);
    int16_t index = slot_of(value, head).index;
    if (index < 0) index = enter(value, head).value_or(-1);
    if (index < 0) {
      indexes.resize(start);
      return false;
    }
    indexes[start + row] = index;
  }
  return true;
}

PlainValues ValueDictionary::entries() const {
  return {bytes_.data(), width_ == 0 ? offsets_.data() : nullptr, width_, offsets_.size() - 1};
}

}  // namespace tarn::table
