#pragma once

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <cstdint>
#include <span>

#include "table/arrow_types.h"

namespace tarn::table {

/// These cells of some columns of one type, which are numbered through.
inline Column take_cells(const arrow::ArrayVector& columns, std::span<const uint32_t> cells) {
  const Column all = unwrap(arrow::Concatenate(columns));
  const auto schema = arrow::schema({arrow::field("", all->type())});
  return take_rows(arrow::RecordBatch::Make(schema, all->length(), {all}), cells)->column(0);
}

}  // namespace tarn::table
