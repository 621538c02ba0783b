#include "maintain/external_sort.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>

#include "table/cells.h"

namespace tarn::maintain {
namespace {

/// A range may be larger than planned by a block of each run.
constexpr int64_t kBlocksPerRun = 256;

}  // namespace

ExternalSort::ExternalSort(const iceberg::Schema& schema, const iceberg::SortOrder& order, int64_t run_bytes)
    : form_(table::to_arrow(schema)), sorter_(schema, order), run_bytes_(run_bytes), spill_(run_bytes) {}

void ExternalSort::Writer::add(const table::Batch& batch) {
  constexpr int64_t kSortingBytesPerRow = 48;
  constexpr int64_t kBytesPerArray = 512;
  waiting_.push_back(arrow::RecordBatch::Make(sort_.form_, batch->num_rows(), batch->columns()));
  waiting_bytes_ +=
      table::bytes_of_rows(*batch) + batch->num_rows() * kSortingBytesPerRow + batch->num_columns() * kBytesPerArray;
  if (waiting_bytes_ >= sort_.run_bytes_) flush();
}

void ExternalSort::Writer::flush() {
  if (waiting_.empty()) return;
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.use_threads = false;
  std::vector<Block> run;
  waiting_bytes_ = 0;
  sort_.visit_sorted(std::exchange(waiting_, {}), sort_.run_bytes_ / kBlocksPerRun, [&](const table::Batch& block) {
    const auto bytes = table::unwrap(arrow::ipc::SerializeRecordBatch(*block, options));
    run.push_back({sort_.sorter_.key_of(*block, 0), sort_.spill_.put(std::string_view(*bytes))});
  });
  const std::scoped_lock lock(sort_.mutex_);
  sort_.runs_.push_back(std::move(run));
}

size_t ExternalSort::cut_ranges(int64_t shares) {
  std::vector<const Block*> blocks;
  int64_t total_bytes = 0;
  for (const Block& block : runs_ | std::views::join) {
    blocks.push_back(&block);
    total_bytes += block.piece.size;
  }
  std::ranges::sort(blocks, [&](auto left, auto right) { return sorter_.precedes(left->first_key, right->first_key); });
  const int64_t range_count = (total_bytes / shares / (run_bytes_ / 2) + 1) * shares;
  int64_t bytes_before = 0;
  for (const Block* block : blocks) {
    if (bytes_before >= std::ssize(range_starts_) * (total_bytes / range_count + 1)) {
      range_starts_.push_back(block->first_key);
    }
    bytes_before += block->piece.size;
  }
  return range_starts_.size();
}

void ExternalSort::read_range(size_t range, const BatchVisitor& visit) const {
  const Key& start = range_starts_[range];
  const Key* end = range + 1 < range_starts_.size() ? &range_starts_[range + 1] : nullptr;
  const auto precedes = [&](const Key& left, const Key& right) { return sorter_.precedes(left, right); };
  arrow::RecordBatchVector parts;
  for (const std::vector<Block>& run : runs_) {
    auto first = std::ranges::upper_bound(run, start, precedes, &Block::first_key);
    if (first != run.begin()) --first;
    const auto last = end != nullptr ? std::ranges::lower_bound(run, *end, precedes, &Block::first_key) : run.end();
    for (auto block = first; block < last; ++block) {
      const table::Batch rows = load(*block);
      const int64_t from = block == first ? rows_before(*rows, start) : 0;
      const int64_t to = block + 1 == last && end != nullptr ? rows_before(*rows, *end) : rows->num_rows();
      if (from < to) parts.push_back(rows->Slice(from, to - from));
    }
  }
  visit_sorted(std::move(parts), std::min(run_bytes_ / 8, 4 * kMiB), visit);
}

void ExternalSort::visit_sorted(arrow::RecordBatchVector batches, int64_t step_bytes, const BatchVisitor& visit) const {
  const table::Batch rows = table::join_batches(std::move(batches));
  std::vector<uint32_t> order(rows->num_rows());
  std::ranges::iota(order, 0U);
  sorter_.sort(*rows, std::array{&order});
  const int64_t step = table::rows_in(*rows, step_bytes);
  for (const auto chosen : order | std::views::chunk(step)) visit(table::take_rows(rows, chosen));
}

table::Batch ExternalSort::load(const Block& block) const {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  arrow::io::BufferReader bytes(arrow::Buffer::FromString(spill_.get(block.piece)));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return table::unwrap(arrow::ipc::ReadRecordBatch(form_, &no_dictionaries, options, &bytes));
}

int64_t ExternalSort::rows_before(const arrow::RecordBatch& sorted, const Key& key) const {
  const auto rows = std::views::iota(int64_t{0}, sorted.num_rows());
  const auto is_before = [&](int64_t row) { return sorter_.precedes(sorter_.key_of(sorted, row), key); };
  return static_cast<int64_t>(std::ranges::partition_point(rows, is_before) - rows.begin());
}

}  // namespace tarn::maintain
