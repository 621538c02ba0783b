#include "table/column_encoder.h"

#include <arrow/array.h>
#include <parquet/bloom_filter.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <span>

#include "base/decimal.h"
#include "base/error.h"
#include "base/units.h"
#include "table/cells.h"
#include "table/parquet_writer.h"

namespace tarn::table {
namespace {

// A page ends with the first batch of rows that takes it to one of these.
constexpr int64_t kPageSlots = 20'000;
constexpr int64_t kPageBytes = kMiB;

/// Arrow's decimals can hold more digits than their type says, which the narrower form in Parquet would wrap.
void check_precision(const Column& values, const ParquetLeaf& leaf) {
  const iceberg::Type& type = leaf.field->type;
  if (type.kind != iceberg::TypeKind::kDecimal) return;
  const Int128 limit = power_of_ten(type.precision);
  const Cells cells(values);
  for (int64_t row = 0, rows = values->length(); row < rows; ++row) {
    if (const auto unscaled = cells.as<Int128>(row); unscaled >= limit || unscaled <= -limit) {
      throw Error(ErrorKind::kInvalidData,
                  std::format("column {}: a value does not fit {}", leaf.name, iceberg::to_string(type)),
                  "give the column a wider type");
    }
  }
}

int64_t nans_among(const arrow::Array& values) {
  const auto count = [&]<typename Real>(Real) {
    return std::ranges::count_if(std::span(values.data()->GetValues<Real>(1), values.length()),
                                 [](Real value) { return std::isnan(value); });
  };
  if (values.type_id() == arrow::Type::FLOAT) return count(0.0F);
  return values.type_id() == arrow::Type::DOUBLE ? count(0.0) : 0;
}

std::string packed_bits(std::string_view flags) {
  std::string bits((flags.size() + 7) / 8, '\0');
  for (size_t index = 0; index < flags.size(); ++index) {
    bits[index / 8] = static_cast<char>(bits[index / 8] | flags[index] << (index % 8));
  }
  return bits;
}

}  // namespace

bool values_repeat(const Column& values) {
  const Cells cells(values);
  const size_t count = std::min(values->length(), ParquetWriter::kSampleRows);
  std::vector<bool> seen(32 * ParquetWriter::kSampleRows);  // so roomy that few values are taken for others
  size_t repeats = 0;
  for (size_t row = 0; row < count; ++row) {
    const size_t place = std::hash<std::string_view>{}(cells.bytes(row)) % seen.size();
    repeats += seen[place] ? 1 : 0;
    seen[place] = true;
  }
  return count == 0 || (repeats > 0 && repeats >= count / 2);
}

ColumnEncoder::ColumnEncoder(const parquet::ColumnDescriptor& column, const ParquetLeaf& leaf,
                             const WriteSettings& settings, bool tries_dictionary,
                             parquet::BlockSplitBloomFilter* bloom_filter)
    : column_(column),
      leaf_(leaf),
      bloom_filter_(bloom_filter),
      compressor_(settings),
      bounds_(column),
      uses_dictionary_(tries_dictionary && column.physical_type() != parquet::Type::BOOLEAN) {
  if (uses_dictionary_) dictionary_.emplace();
}

void ColumnEncoder::add(const ShreddedColumn& rows) {
  check_precision(rows.values, leaf_);
  std::string scratch;
  const PlainValues plain = plain_values(rows.values, column_, scratch);
  null_count_ += rows.slots - rows.values->length();
  nan_count_ += nans_among(*rows.values);
  for (size_t index = 0; bloom_filter_ != nullptr && index < plain.count; ++index) {
    bloom_filter_->InsertHash(bloom_filter_->Hash(plain.at(index)));
  }

  if (uses_dictionary_ && !add_to_dictionary(rows.values, plain)) {
    end_page();
    uses_dictionary_ = false;
  }
  if (!uses_dictionary_) {
    bounds_.add(plain);
    plain.append_to(values_);
  }
  if (column_.max_repetition_level() > 0) repetition_.append_range(std::span(rows.repetition_levels, rows.slots));
  if (column_.max_definition_level() > 0) definition_.append_range(std::span(rows.definition_levels, rows.slots));
  slots_ += rows.slots;
  if (slots_ >= kPageSlots || std::ssize(values_) >= kPageBytes) end_page();
}

bool ColumnEncoder::add_to_dictionary(const Column& values, const PlainValues& plain) {
  if (plain.count < 2 || plain.at(0) != plain.at(plain.count - 1) || !Cells(values).is_constant()) {
    return dictionary_->add(plain, indexes_);
  }
  PlainValues first = plain;
  first.count = 1;
  if (!dictionary_->add(first, indexes_)) return false;
  indexes_.insert(indexes_.end(), plain.count - 1, int16_t{indexes_.back()});
  return true;
}

void ColumnEncoder::end_page() {
  if (slots_ == 0) return;
  std::string levels;
  if (!repetition_.empty()) levels += encode_levels(repetition_, column_.max_repetition_level());
  if (!definition_.empty()) levels += encode_levels(definition_, column_.max_definition_level());
  if (uses_dictionary_) values_ = encode_indexes(indexes_, dictionary_->entries().count);
  if (column_.physical_type() == parquet::Type::BOOLEAN) values_ = packed_bits(values_);
  values_.insert(0, levels);
  if (values_.size() > INT32_MAX) {
    throw Error(ErrorKind::kInvalidData, std::format("column {}: some values are too large for Parquet", leaf_.name));
  }

  const bool has_longs = !uses_dictionary_ && column_.physical_type() == parquet::Type::INT64;
  const std::string_view compressed =
      compressor_.compress(values_, has_longs ? std::optional(levels.size()) : std::nullopt);
  pages_.push_back({std::string(compressed), std::ssize(values_), static_cast<int32_t>(slots_), uses_dictionary_});
  pages_bytes_ += std::ssize(compressed);
  slots_ = 0;
  repetition_.clear();
  definition_.clear();
  indexes_.clear();
  values_.clear();
}

int64_t ColumnEncoder::buffered_bytes() const {
  const auto small_numbers = std::ssize(repetition_) + std::ssize(definition_) + std::ssize(indexes_);
  return pages_bytes_ + std::ssize(values_) + small_numbers * int64_t{sizeof(int16_t)} +
         (dictionary_ ? std::ssize(dictionary_->entries().all()) : 0);
}

void ColumnEncoder::write_dictionary(parquet::PageWriter& writer) {
  const PlainValues entries = dictionary_->entries();
  bounds_.add(entries);
  std::string page;
  entries.append_to(page);
  written_bytes_ += writer.WriteDictionaryPage(
      {std::make_shared<arrow::Buffer>(page), static_cast<int32_t>(entries.count), parquet::Encoding::PLAIN});
  has_written_dictionary_ = true;
}

void ColumnEncoder::write_ready_pages(parquet::PageWriter& writer) {
  using parquet::Encoding;
  if (dictionary_ && uses_dictionary_) return;
  if (dictionary_ && std::ranges::any_of(pages_, &Page::has_indexes)) write_dictionary(writer);
  dictionary_.reset();
  for (const Page& page : std::exchange(pages_, {})) {
    written_bytes_ += writer.WriteDataPage(parquet::DataPageV1(
        std::make_shared<arrow::Buffer>(page.compressed), page.slots,
        page.has_indexes ? Encoding::RLE_DICTIONARY : Encoding::PLAIN, Encoding::RLE, Encoding::RLE, page.plain_bytes));
  }
  pages_bytes_ = 0;
}

int64_t ColumnEncoder::finish(parquet::PageWriter& writer, parquet::ColumnChunkMetaDataBuilder& description) {
  end_page();
  const bool has_plain_pages = !std::exchange(uses_dictionary_, false);
  write_ready_pages(writer);
  bounds_.describe(null_count_, description);
  writer.Close(has_written_dictionary_, has_written_dictionary_ && has_plain_pages);
  return written_bytes_;
}

}  // namespace tarn::table
