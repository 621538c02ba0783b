#include "table/plain_values.h"

#include <arrow/array.h>
#include <parquet/schema.h>

#include "table/cells.h"

namespace tarn::table {
namespace {

template <size_t Width>
void keep_low_bytes(const Cells& decimals, size_t count, char* narrow) {
  const char* wide = decimals.bytes(0).data();
  for (size_t index = 0; index < count; ++index) {
    std::memcpy(narrow + index * Width, wide + index * arrow::Decimal128Type::kByteWidth, Width);
  }
}

PlainValues narrow_decimals(const Column& values, const parquet::ColumnDescriptor& column, std::string& scratch) {
  const Cells cells(values);
  const auto count = static_cast<size_t>(values->length());
  const bool is_integer = column.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY;
  const size_t width = is_integer ? parquet::GetTypeByteSize(column.physical_type()) : column.type_length();
  scratch.resize(count * width);
  if (!is_integer) {
    for (size_t index = 0; index < count; ++index) {
      std::ranges::reverse_copy(cells.bytes(index).substr(0, width), &scratch[index * width]);
    }
  } else if (width == sizeof(int32_t)) {
    keep_low_bytes<sizeof(int32_t)>(cells, count, scratch.data());
  } else {
    keep_low_bytes<sizeof(int64_t)>(cells, count, scratch.data());
  }
  return {.bytes = scratch.data(), .width = width, .count = count};
}

}  // namespace

void PlainValues::append_to(std::string& page) const {
  if (offsets == nullptr) {
    page += all();
    return;
  }
  // Most values are short, and a copy of a known size needs no call. The next value overwrites what is too much.
  constexpr size_t kShortBytes = 32;
  const std::string_view source = all();
  const size_t start = page.size();
  const size_t end = start + source.size() + count * sizeof(uint32_t);
  page.resize_and_overwrite(end + kShortBytes, [&, values = *this](char* out, size_t) {
    out += start;
    for (size_t index = 0; index < values.count; ++index) {
      const std::string_view value = values.at(index);
      const auto size = static_cast<uint32_t>(value.size());
      std::memcpy(out, &size, sizeof size);
      if (size <= kShortBytes && static_cast<size_t>(source.end() - value.data()) >= kShortBytes) {
        std::memcpy(out + sizeof size, value.data(), kShortBytes);
      } else {
        std::memcpy(out + sizeof size, value.data(), size);
      }
      out += sizeof size + size;
    }
    return end;
  });
}

PlainValues plain_values(const Column& values, const parquet::ColumnDescriptor& column, std::string& scratch) {
  const auto count = static_cast<size_t>(values->length());
  if (count == 0) return {};
  if (values->type_id() == arrow::Type::DECIMAL128) return narrow_decimals(values, column, scratch);
  if (values->type_id() == arrow::Type::BOOL) {
    const auto& flags = static_cast<const arrow::BooleanArray&>(*values);
    scratch.resize(count);
    for (size_t index = 0; index < count; ++index) scratch[index] = flags.Value(index) ? 1 : 0;
    return {.bytes = scratch.data(), .width = 1, .count = count};
  }
  if (column.physical_type() != parquet::Type::BYTE_ARRAY) {
    const std::string_view first = Cells(values).bytes(0);
    return {.bytes = first.data(), .width = first.size(), .count = count};
  }
  // A column of empty strings may have no buffer, and Parquet's statistics take a null pointer for "no value".
  const auto& texts = static_cast<const arrow::BinaryArray&>(*values);
  const auto* bytes = reinterpret_cast<const char*>(texts.raw_data());
  return {.bytes = bytes != nullptr ? bytes : "", .offsets = texts.raw_value_offsets(), .count = count};
}

}  // namespace tarn::table
