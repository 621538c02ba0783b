#include "govern/token_column.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/util/bitmap_ops.h>

#include <cstring>
#include <memory>
#include <utility>

#include "base/error.h"

namespace tarn::govern {

table::Column token_column(std::span<const Token> tokens, const arrow::Array& originals) {
  const int64_t rows = originals.length();
  const int64_t nulls = originals.null_count();
  const auto text_bytes = static_cast<int64_t>((rows - nulls) * sizeof(TokenText));
  if (!std::in_range<int32_t>(text_bytes)) {
    throw Error(ErrorKind::kInvalidData, "a row has too many values to tokenize", "give that column `pii: drop`");
  }
  std::shared_ptr<arrow::Buffer> validity;
  if (nulls > 0) {
    validity = table::unwrap(arrow::internal::CopyBitmap(arrow::default_memory_pool(), originals.null_bitmap_data(),
                                                         originals.offset(), rows));
  }
  const std::shared_ptr offsets = table::unwrap(arrow::AllocateBuffer((rows + 1) * sizeof(int32_t)));
  const std::shared_ptr text = table::unwrap(arrow::AllocateBuffer(text_bytes));

  auto* starts = offsets->mutable_data_as<int32_t>();
  uint8_t* characters = text->mutable_data();
  int32_t end = 0;
  for (int64_t row = 0; row < rows; ++row) {
    starts[row] = end;
    if (nulls > 0 && originals.IsNull(row)) continue;
    std::memcpy(characters + end, format_token(tokens[end / sizeof(TokenText)]).data(), sizeof(TokenText));
    end += sizeof(TokenText);
  }
  starts[rows] = end;
  return std::make_shared<arrow::StringArray>(rows, offsets, text, validity, nulls);
}

}  // namespace tarn::govern
