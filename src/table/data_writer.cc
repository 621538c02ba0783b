#include "table/data_writer.h"

#include <arrow/api.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "base/error.h"
#include "iceberg/row_lineage.h"
#include "table/cells.h"
#include "table/fresh_rows.h"
#include "table/new_files.h"
#include "table/parquet_writer.h"
#include "table/partitioner.h"
#include "table/shredding.h"
#include "table/sorter.h"

// Rows wait in memory, as the batches they came in, until they fill half the budget. Then the partitions with the most
// rows are written. One file at a time has an open row group, and a batch that lies wholly in that file's partition
// is encoded at once, without waiting or copying: that is the path of an unpartitioned or a bronze table.
namespace tarn::table {
namespace {

constexpr size_t kMaxOpenFiles = 64;
constexpr int64_t kMaxWaitingBytes = kGiB;  // joined, a column's offsets must fit 32 bits

}  // namespace

struct DataWriter::State {
  struct Partition {
    iceberg::PartitionValues values;
    std::vector<uint32_t> waiting_rows;  // numbered through all the waiting batches
    std::unique_ptr<ParquetWriter> file;
    std::vector<iceberg::Value> last_sort_key;  // of the open file
  };

  io::Storage& storage;
  IdSource& ids;
  const iceberg::TableMetadata& metadata;
  int64_t memory_bytes;
  iceberg::Schema schema;
  FileLayout layout = data_layout(metadata, schema, memory_bytes);
  std::shared_ptr<arrow::Schema> form = to_arrow(schema);
  Partitioner partitioner{metadata.schema(), metadata.spec()};
  Sorter sorter{metadata.schema(), metadata.sort_order()};

  FreshRows* fresh_rows = nullptr;
  NewFiles finished{storage};
  std::map<iceberg::PartitionValues, Partition, iceberg::PartitionLess> partitions;
  std::vector<Partition*> open;  // those with a file; only the last, written most recently, has an open row group
  arrow::RecordBatchVector waiting;
  int64_t waiting_rows = 0;
  int64_t waiting_bytes = 0;

  void write(const Batch& batch) {
    const auto grouping = partitioner.group(*batch);
    std::vector<Partition*> targets;
    targets.reserve(grouping.keys.size());
    for (const iceberg::PartitionValues& values : grouping.keys) {
      const auto [entry, is_new] = partitions.try_emplace(values);
      if (is_new) entry->second.values = values;
      targets.push_back(&entry->second);
    }
    const bool may_stream = targets.size() == 1 && !sorter.has_order();
    if (may_stream && !open.empty() && open.back() == targets[0] && targets[0]->waiting_rows.empty()) {
      return append(*targets[0], batch);
    }

    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      targets[targets.size() == 1 ? 0 : grouping.key_of_row[row]]->waiting_rows.push_back(waiting_rows + row);
    }
    add_waiting(batch);
    if (may_stream && partitions.size() == 1 && waiting_rows >= ParquetWriter::kSampleRows) {
      write_waiting(waiting_rows);
    } else if (waiting_bytes > std::min(memory_bytes / 2, kMaxWaitingBytes)) {
      write_waiting(waiting_rows - waiting_rows / 2);
    }
  }

  void add_waiting(const Batch& batch) {
    constexpr int64_t kBytesPerArray = 512;
    const int64_t bytes_per_row = sorter.has_order() ? 32 : 8;  // row numbers, and what sorting them takes
    waiting.push_back(batch);
    waiting_rows += batch->num_rows();
    waiting_bytes += bytes_of_rows(*batch) + batch->num_rows() * bytes_per_row + batch->num_columns() * kBytesPerArray;
  }

  /// Writes the partitions with the most waiting rows, until `at_least` rows are gone.
  void write_waiting(int64_t at_least) {
    if (waiting.empty()) return;
    const Batch rows = join_batches(std::exchange(waiting, {}));
    waiting_rows = waiting_bytes = 0;

    const std::vector<Partition*> chosen = fullest_partitions(at_least);
    std::vector<std::vector<uint32_t>*> lists;
    lists.reserve(chosen.size());
    for (Partition* partition : chosen) lists.push_back(&partition->waiting_rows);
    sorter.sort(*rows, lists);

    const int64_t step = rows_in(*rows, std::min(memory_bytes / 8, 4 * kMiB));
    for (Partition* partition : chosen) write_rows(*partition, rows, std::exchange(partition->waiting_rows, {}), step);
    keep_the_rest(rows);
  }

  /// Those with an open file come first, before opening others can close it; then the fullest last, to stay open.
  std::vector<Partition*> fullest_partitions(int64_t at_least) {
    std::vector<Partition*> chosen;
    chosen.reserve(partitions.size());
    for (auto& [values, partition] : partitions) chosen.push_back(&partition);
    std::ranges::stable_sort(chosen, std::greater{}, [](const Partition* one) { return one->waiting_rows.size(); });
    size_t count = 0;
    for (int64_t rows = 0; rows < at_least; ++count) rows += std::ssize(chosen[count]->waiting_rows);
    chosen.resize(count);
    std::ranges::stable_sort(chosen, {},
                             [](const Partition* one) { return std::pair(!one->file, one->waiting_rows.size()); });
    return chosen;
  }

  void write_rows(Partition& partition, const Batch& batch, const std::vector<uint32_t>& rows, int64_t step) {
    if (sorter.has_order()) {
      if (partition.file && sorter.precedes(sorter.key_of(*batch, rows.front()), partition.last_sort_key)) {
        close_file(partition);
      }
      partition.last_sort_key = sorter.key_of(*batch, rows.back());
    }
    for (int64_t start = 0; start < std::ssize(rows); start += step) {
      append(partition, take_rows(batch, std::span(rows).subspan(start, std::min(step, std::ssize(rows) - start))));
    }
  }

  /// Makes the rows of `batch` that still wait the only waiting batch, and forgets partitions that hold nothing.
  void keep_the_rest(const Batch& batch) {
    std::erase_if(partitions,
                  [](const auto& entry) { return !entry.second.file && entry.second.waiting_rows.empty(); });
    std::vector<uint32_t> rest;
    for (auto& [values, partition] : partitions) {
      for (uint32_t& row : partition.waiting_rows) {
        rest.push_back(row);
        row = rest.size() - 1;
      }
    }
    if (!rest.empty()) add_waiting(take_rows(batch, rest));
  }

  /// In steps small enough that row groups and files end near their sizes. A file is opened only for a row.
  void append(Partition& partition, const Batch& batch) {
    const int64_t target = layout.settings.target_file_size_bytes;
    const int64_t step = rows_in(*batch, std::min({target / 4, layout.settings.row_group_size_bytes / 4, 2 * kMiB}));
    for (int64_t start = 0; start < batch->num_rows(); start += step) {
      if (open.empty() || open.back() != &partition) turn_to(partition, *batch);
      ParquetWriter& file = *partition.file;
      const Batch rows = batch->Slice(start, step);
      file.write(*rows);
      if (fresh_rows != nullptr) fresh_rows->add(file.location(), schema, rows);
      if (file.written_bytes() + file.buffered_bytes() >= target) file.end_row_group();
      if (file.buffered_bytes() == 0 && file.written_bytes() >= target - target / 10) close_file(partition);
    }
  }

  /// Makes this partition's file the one that is being written.
  void turn_to(Partition& partition, const arrow::RecordBatch& sample) {
    if (!open.empty()) open.back()->file->end_row_group();
    std::erase(open, &partition);
    while (!open.empty() && (open.size() >= kMaxOpenFiles || held_memory_bytes() > memory_bytes / 4)) {
      close_file(*open.front());
    }
    if (!partition.file) {
      const std::string location = layout.settings.data_folder + "/" + ids.uuid() + ".parquet";
      partition.file = std::make_unique<ParquetWriter>(storage, location, layout, sample);
    }
    open.push_back(&partition);
  }

  int64_t held_memory_bytes() const {
    int64_t bytes = 0;
    for (const Partition* partition : open) bytes += partition->file->held_memory_bytes();
    return bytes;
  }

  void close_file(Partition& partition) {
    std::erase(open, &partition);
    iceberg::DataFile file = std::exchange(partition.file, nullptr)->close();
    file.spec_id = metadata.default_spec_id;
    file.partition = partition.values;
    if (sorter.has_order()) file.sort_order_id = metadata.default_sort_order_id;
    finished.add(std::move(file));
  }
};

DataWriter::DataWriter(io::Storage& storage, IdSource& ids, const iceberg::TableMetadata& metadata,
                       int64_t memory_bytes, Lineage lineage)
    : state_(std::make_unique<State>(
          storage, ids, metadata, memory_bytes,
          lineage == Lineage::kStored ? iceberg::with_lineage(metadata.schema()) : metadata.schema())) {
  ensure(lineage == Lineage::kInherited || metadata.format_version >= 3, "only v3 stores row lineage");
}

DataWriter::~DataWriter() = default;

const iceberg::Schema& DataWriter::schema() const { return state_->schema; }

void DataWriter::set_footer_notes(iceberg::Properties notes) { state_->layout.footer_notes = std::move(notes); }

void DataWriter::keep_rows_in(FreshRows& rows) { state_->fresh_rows = &rows; }

void DataWriter::write(const Batch& batch) {
  ensure(batch->num_columns() == state_->form->num_fields(), "a batch to write has the table's columns");
  for (int index = 0; index < batch->num_columns(); ++index) {
    ensure(batch->column(index)->type()->Equals(*state_->form->field(index)->type()),
           "a batch to write has the table's types");
  }
  if (batch->num_rows() == 0) return;
  check_required(*batch, state_->layout.schema);
  state_->write(batch);
}

std::vector<iceberg::DataFile> DataWriter::finish() {
  state_->write_waiting(state_->waiting_rows);
  while (!state_->open.empty()) state_->close_file(*state_->open.front());
  return state_->finished.hand_over();
}

}  // namespace tarn::table
