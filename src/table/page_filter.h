#pragma once

#include <parquet/column_reader.h>

#include <cstdint>
#include <optional>
#include <span>

#include "table/chunk_writer.h"

namespace tarn::table {

/// Writes the chunk from the pages of one that is stored alike, with only the rows whose `keep` is 1. Values keep their
/// encoding, which is about twice as fast as decoding them; none that is left out remains in a dictionary or a bound.
/// Gives the uncompressed size; or nothing, with nothing written, for a type or an encoding that it does not take.
std::optional<int64_t> filter_pages(const parquet::ColumnChunkMetaData& stored, parquet::PageReader& pages,
                                    std::span<const uint8_t> keep, ChunkWriter& file, const ChunkWriter::Chunk& chunk);

}  // namespace tarn::table
