#include "source/file_ledger.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <format>
#include <set>

#include "base/error.h"
#include "table/data_writer.h"
#include "table/table_reader.h"

namespace tarn::source {
namespace {

/// Every run reads the whole ledger, so it is rewritten as one file before it has more than these.
constexpr size_t kMaxLedgerFiles = 16;

table::Batch to_batch(const iceberg::Schema& schema, std::span<const LedgerEntry> entries) {
  const auto column = [&]<typename Builder>(Builder&& builder, auto cell) {
    for (const LedgerEntry& entry : entries) table::check(builder.Append(cell(entry)));
    return table::unwrap(builder.Finish());
  };
  using Texts = arrow::StringBuilder;
  using Longs = arrow::Int64Builder;
  return arrow::RecordBatch::Make(table::to_arrow(schema), std::ssize(entries),
                                  {column(Texts(), [](const auto& e) { return e.name; }),
                                   column(Longs(), [](const auto& e) { return e.range.begin; }),
                                   column(Longs(), [](const auto& e) { return e.range.end; }),
                                   column(Longs(), [](const auto& e) { return static_cast<int64_t>(e.hash); }),
                                   column(Longs(), [](const auto& e) { return e.file_size_bytes; }),
                                   column(Texts(), [](const auto& e) { return e.version; }),
                                   column(Longs(), [](const auto& e) { return e.batch; })});
}

LedgerEntry entry_at(const arrow::ArrayVector& columns, int64_t row) {
  const auto text = [&](int i) { return static_cast<const arrow::StringArray&>(*columns[i]).GetString(row); };
  const auto number = [&](int i) { return static_cast<const arrow::Int64Array&>(*columns[i]).Value(row); };
  return {text(0), {number(1), number(2)}, static_cast<uint64_t>(number(3)), number(4), text(5), number(6)};
}

}  // namespace

table::TableDefinition FileLedger::definition() {
  using enum iceberg::TypeKind;
  const auto column = [](const char* name, iceberg::TypeKind kind) {
    return iceberg::Field{.name = name, .type = {.kind = kind}, .required = true};
  };
  return {.columns = {column("source", kString), column("begin_byte", kLong), column("end_byte", kLong),
                      column("xxh3", kLong), column("file_size_bytes", kLong), column("version", kString),
                      column("batch", kLong)}};
}

FileLedger::FileLedger(const table::Lake& lake, const table::TableDraft& ledger, int64_t batches) {
  const iceberg::TableMetadata& metadata = ledger.metadata();
  const iceberg::ScanPlan plan = iceberg::plan_scan(lake.storage, metadata, {.snapshot = metadata.head()});
  data_files_ = plan.files.size();
  std::vector<LedgerEntry> stored;
  table::read_rows(lake.storage, metadata, plan, metadata.schema(), [&](const table::Batch& batch) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) stored.push_back(entry_at(batch->columns(), row));
  });
  has_void_entries_ = std::erase_if(stored, [&](const LedgerEntry& entry) { return entry.batch > batches; }) > 0;
  // Another engine's compaction may have changed the rows' order.
  std::ranges::stable_sort(stored, {},
                           [](const LedgerEntry& entry) { return std::pair(entry.batch, entry.range.begin); });
  if ((stored.empty() ? 0 : stored.back().batch) != batches) {
    throw Error(ErrorKind::kInvalidData,
                std::format("{} no longer lists all the files that bronze has ingested", ledger.name().full()),
                "restore that table, or roll bronze back to match it; otherwise those files would be read twice");
  }
  entries_.reserve(stored.size());
  current_.reserve(stored.size());
  for (LedgerEntry& entry : stored) add(std::move(entry));
}

void FileLedger::add(LedgerEntry entry) {
  std::vector<size_t>& current = current_[entry.name];
  if (entry.range.begin == 0) current.clear();
  // Only the last of several new versions of the same bytes matters.
  if (entry.range.size() == 0 && current.size() > 1 && entries_[current.back()].range.size() == 0) {
    entries_[current.back()] = std::move(entry);
    return;
  }
  current.push_back(entries_.size());
  entries_.push_back(std::move(entry));
}

std::vector<const LedgerEntry*> FileLedger::entries_of(const std::string& name) const {
  std::vector<const LedgerEntry*> found;
  if (const auto current = current_.find(name); current != current_.end()) {
    for (const size_t index : current->second) found.push_back(&entries_[index]);
  }
  return found;
}

bool FileLedger::was_replaced(const std::string& name) const {
  return std::ranges::count_if(entries_,
                               [&](const auto& entry) { return entry.name == name && entry.range.begin == 0; }) > 1;
}

std::optional<std::string> FileLedger::namesake_of(const std::string& name, const io::InputFile& file) const {
  const auto last_part = [](std::string_view path) { return path.substr(path.rfind('/') + 1); };
  for (const auto& [known, indexes] : current_) {
    if (last_part(known) == last_part(name) && starts_with_ranges(file, entries_of(known))) return known;
  }
  return std::nullopt;
}

size_t FileLedger::batches_of(const std::string& name) const {
  std::set<int64_t> batches;
  for (const LedgerEntry& entry : entries_) {
    if (entry.name == name && entry.range.size() > 0) batches.insert(entry.batch);
  }
  return batches.size();
}

bool FileLedger::has_taken_all(const std::string& name, const io::FileInfo& file) const {
  const auto current = current_.find(name);
  if (current == current_.end()) return false;
  const LedgerEntry& last = entries_[current->second.back()];
  return last.version == file.version && last.file_size_bytes == file.size_bytes && last.range.end == file.size_bytes;
}

void FileLedger::append(const table::Lake& lake, table::TableDraft& ledger,
                        const std::vector<LedgerEntry>& entries) const {
  table::DataWriter writer(lake.storage, lake.ids, ledger.metadata());
  if (has_void_entries_ || data_files_ >= kMaxLedgerFiles) {
    ledger.remove_all_files();
    writer.write(to_batch(ledger.metadata().schema(), entries_));
  }
  writer.write(to_batch(ledger.metadata().schema(), entries));
  ledger.add_files(writer.finish());
  ledger.require_rows_unchanged();
}

bool starts_with_ranges(const io::InputFile& file, const std::vector<const LedgerEntry*>& entries) {
  return std::ranges::all_of(entries, [&](const LedgerEntry* entry) {
    return entry->range.end <= file.size_bytes() &&
           (entry->range.size() == 0 || hash_range(file, entry->range) == entry->hash);
  });
}

}  // namespace tarn::source
