#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Parquet's mix of runs and packed bits. Those that decode throw kInvalidData, or what Parquet throws, for too few.
namespace tarn::table {

/// Levels, or indexes into a dictionary: Parquet stores both in one way, so its level codec serves for both.
using SmallNumbers = std::vector<int16_t>;

SmallNumbers decode_runs(std::string_view bytes, int64_t count, int16_t most);

/// After their size, as a data page of the first form has them.
std::string encode_levels(const SmallNumbers& levels, int16_t most);
/// Likewise for so many definition levels of 1.
std::string levels_without_nulls(int32_t count);

/// After their width, which must be below 16 bits.
std::string encode_indexes(const SmallNumbers& indexes, size_t dictionary_entries);
SmallNumbers decode_indexes(std::string_view bytes, int64_t count);

}  // namespace tarn::table
