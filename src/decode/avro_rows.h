#pragma once

#include <cstdint>

#include "decode/row_builder.h"
#include "io/storage.h"

namespace tarn::decode {

/// Decodes the blocks of an Avro file that start at or after `begin_byte`. Its records count as its lines, and a
/// rejected one is stored as JSON. Throws io::unfinished_input() unless a block ends at `end_byte`.
void decode_avro(RowBuilder& rows, const io::InputFile& file, int64_t begin_byte, int64_t end_byte);

}  // namespace tarn::decode
