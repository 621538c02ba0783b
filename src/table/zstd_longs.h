#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tarn::table {

/// Makes `frame` a zstd frame (RFC 8878) of a page that has little-endian 8-byte values from `values_start` on. Each
/// value keeps its low bytes, and takes the others from the one before it. As all matches are alike, they need no
/// search and no bits, which is ten times as fast as zstd and about as small for ids, times and amounts.
void compress_longs(std::string_view page, size_t values_start, std::string& frame);

}  // namespace tarn::table
