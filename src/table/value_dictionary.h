#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/page_runs.h"
#include "table/plain_values.h"

namespace tarn::table {

/// The different values of one column chunk, told apart by their bytes.
class ValueDictionary {
 public:
  /// Appends the index of each value. Once the dictionary is full it appends none, and gives false.
  bool add(const PlainValues& values, SmallNumbers& indexes);

  /// Good until the next add().
  PlainValues entries() const;

 private:
  struct Slot {
    uint64_t head = 0;
    uint32_t size = 0;
    int16_t index = -1;
  };

  Slot& slot_of(std::string_view value, uint64_t head);
  /// Nothing if the dictionary is full.
  std::optional<int16_t> enter(std::string_view value, uint64_t head);

  std::string bytes_;
  std::vector<int32_t> offsets_{0};
  size_t width_ = 0;  // if all values have the same
  std::vector<Slot> slots_ = std::vector<Slot>(64);
};

}  // namespace tarn::table
