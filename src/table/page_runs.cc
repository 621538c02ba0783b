#include "table/page_runs.h"

#include <parquet/column_reader.h>
#include <parquet/column_writer.h>

#include "base/error.h"

namespace tarn::table {
namespace {

void expect_runs(bool holds) {
  if (!holds) throw Error(ErrorKind::kInvalidData, "a page lacks the levels or indexes that its header counts");
}

std::string after_size(const std::string& runs) {
  const auto size = static_cast<uint32_t>(runs.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + runs;
}

}  // namespace

std::string encode_runs(const SmallNumbers& numbers, int16_t most) {
  const auto count = static_cast<int>(numbers.size());
  std::string bytes(parquet::LevelEncoder::MaxBufferSize(parquet::Encoding::RLE, most, count), '\0');
  parquet::LevelEncoder encoder;
  encoder.Init(parquet::Encoding::RLE, most, count, reinterpret_cast<uint8_t*>(bytes.data()),
               static_cast<int>(bytes.size()));
  const int encoded = encoder.Encode(count, numbers.data());
  ensure(encoded == count, "levels fit the buffer that Parquet sizes for them");
  bytes.resize(encoder.len());
  return bytes;
}

SmallNumbers decode_runs(std::string_view bytes, int64_t count, int16_t most) {
  SmallNumbers numbers(count);
  if (count == 0 || most == 0) return numbers;
  parquet::LevelDecoder decoder;
  const auto wanted = static_cast<int>(count);
  decoder.SetDataV2(static_cast<int32_t>(bytes.size()), most, wanted, reinterpret_cast<const uint8_t*>(bytes.data()));
  expect_runs(decoder.Decode(wanted, numbers.data()) == wanted);
  return numbers;
}

std::string encode_levels(const SmallNumbers& levels, int16_t most) { return after_size(encode_runs(levels, most)); }

std::string levels_without_nulls(int32_t count) {
  std::string run;
  auto head = static_cast<uint32_t>(count) << 1;
  for (; head >= 0x80; head >>= 7) run += static_cast<char>(head | 0x80);
  return after_size(run + static_cast<char>(head) + '\1');
}

SmallNumbers decode_indexes(std::string_view bytes, int64_t count) {
  if (count == 0) return {};
  expect_runs(!bytes.empty() && static_cast<uint8_t>(bytes[0]) < 16);
  return decode_runs(bytes.substr(1), count, static_cast<int16_t>((1 << bytes[0]) - 1));
}

}  // namespace tarn::table
