#include "table/page_runs.h"

#include <parquet/column_reader.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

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

/// So many numbers are packed together, and a shorter run is not worth its header.
constexpr size_t kGroupNumbers = 8;

bool starts_with_run(std::span<const int16_t> numbers) {
  return numbers.size() >= kGroupNumbers &&
         std::memcmp(numbers.data(), numbers.data() + 1, (kGroupNumbers - 1) * sizeof(int16_t)) == 0;
}

void append_run(int16_t number, size_t count, int width, std::string& bytes) {
  size_t head = count << 1;
  for (; head >= 0x80; head >>= 7) bytes += static_cast<char>(head | 0x80);
  bytes += static_cast<char>(head);
  bytes.append(reinterpret_cast<const char*>(&number), (width + 7) / 8);
}

/// The last group is filled up with zeros.
void append_packed(std::span<const int16_t> numbers, int width, std::string& bytes) {
  const size_t groups = (numbers.size() + kGroupNumbers - 1) / kGroupNumbers;
  bytes += static_cast<char>(groups << 1 | 1);
  const size_t start = bytes.size();
  bytes.resize(start + groups * width + sizeof(__uint128_t));
  for (size_t group = 0; group < groups; ++group) {
    std::array<uint16_t, kGroupNumbers> eight{};
    if (const auto rest = numbers.subspan(group * kGroupNumbers); rest.size() >= kGroupNumbers) {
      std::memcpy(eight.data(), rest.data(), sizeof eight);
    } else {
      std::ranges::copy(rest, eight.begin());
    }
    const auto four_from = [&](size_t first) {
      return eight[first] | uint64_t{eight[first + 1]} << width | uint64_t{eight[first + 2]} << 2 * width |
             uint64_t{eight[first + 3]} << 3 * width;
    };
    const __uint128_t bits = four_from(0) | __uint128_t{four_from(4)} << 4 * width;
    std::memcpy(&bytes[start + group * width], &bits, sizeof bits);
  }
  bytes.resize(start + groups * width);
}

std::string encode_runs(std::span<const int16_t> numbers, int width) {
  constexpr size_t kMostPacked = 63 * kGroupNumbers;  // what a header of one byte can count
  std::string bytes;
  for (size_t count = 0; !numbers.empty(); numbers = numbers.subspan(count)) {
    if (starts_with_run(numbers)) {
      for (count = 1; starts_with_run(numbers.subspan(count - 1));) count += kGroupNumbers - 1;
      while (count < numbers.size() && numbers[count] == numbers[0]) ++count;
      append_run(numbers[0], count, width, bytes);
    } else {
      const size_t most = std::min(numbers.size(), kMostPacked);
      for (count = kGroupNumbers; count < most && !starts_with_run(numbers.subspan(count));) count += kGroupNumbers;
      count = std::min(count, most);
      append_packed(numbers.first(count), width, bytes);
    }
  }
  return bytes;
}

}  // namespace

SmallNumbers decode_runs(std::string_view bytes, int64_t count, int16_t most) {
  SmallNumbers numbers(count);
  if (count == 0 || most == 0) return numbers;
  parquet::LevelDecoder decoder;
  const auto wanted = static_cast<int>(count);
  decoder.SetDataV2(static_cast<int32_t>(bytes.size()), most, wanted, reinterpret_cast<const uint8_t*>(bytes.data()));
  expect_runs(decoder.Decode(wanted, numbers.data()) == wanted);
  return numbers;
}

std::string encode_levels(const SmallNumbers& levels, int16_t most) {
  return after_size(encode_runs(levels, std::bit_width(static_cast<uint16_t>(most))));
}

std::string levels_without_nulls(int32_t count) {
  std::string run;
  append_run(1, count, 1, run);
  return after_size(run);
}

std::string encode_indexes(const SmallNumbers& indexes, size_t dictionary_entries) {
  const int width = std::bit_width(std::max<size_t>(dictionary_entries, 2) - 1);
  return static_cast<char>(width) + encode_runs(indexes, width);
}

SmallNumbers decode_indexes(std::string_view bytes, int64_t count) {
  if (count == 0) return {};
  expect_runs(!bytes.empty() && static_cast<uint8_t>(bytes[0]) < 16);
  return decode_runs(bytes.substr(1), count, static_cast<int16_t>((1 << bytes[0]) - 1));
}

}  // namespace tarn::table
