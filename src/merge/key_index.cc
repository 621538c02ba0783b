#include "merge/key_index.h"

#include <format>

namespace tarn::merge {

KeyIndex::KeyIndex(const observe::RunContext& run, const project::TableConfig& config, const FileSet& files,
                   const std::function<bool(const iceberg::DataFile&)>& is_wanted, std::vector<std::string>& notes)
    : files_(&files) {
  if (!run.project.keeps_key_index || files.rows() < KeyStore::kLeastRows) return;
  std::vector<size_t> indexes;
  std::vector<const iceberg::DataFile*> wanted;
  for (size_t index = 0; index < files.file_count(); ++index) {
    if (!is_wanted(files.file(index))) continue;
    indexes.push_back(index);
    wanted.push_back(&files.file(index));
  }
  store_ = std::make_unique<KeyStore>(run, config, files.metadata());
  if (auto note = store_->cover(wanted)) notes.push_back(std::move(*note));

  deleted_.resize(files.file_count());
  for (const size_t index : indexes) {
    const auto place = store_->find(files.file(index));
    if (!place) continue;
    auto& of_segment = segments_[place->segment];
    of_segment.resize(store_->segments()[place->segment]->description().files.size());
    if (of_segment[place->file]) continue;  // another engine has added the file twice
    of_segment[place->file] = index;
    deleted_[index] = std::make_unique<Deleted>();
  }
}

bool KeyIndex::is_deleted(size_t file, int64_t row) const {
  Deleted& deleted = *deleted_[file];
  const std::scoped_lock lock(deleted.mutex);
  if (!deleted.rows) deleted.rows = files_->deleted_rows(file);
  return deleted.rows->contains(static_cast<uint64_t>(row));
}

bool KeyIndex::find(std::span<const KeyProbe> keys,
                    const std::function<void(const KeyProbe&, int64_t ordinal)>& visit) const {
  for (const auto& [segment, indexes] : segments_) {
    const auto visit_if_live = [&](const KeyProbe& key, size_t file, int64_t row) {
      if (indexes[file] && !is_deleted(*indexes[file], row)) visit(key, files_->first_ordinal(*indexes[file]) + row);
    };
    if (!store_->segments()[segment]->find(keys, visit_if_live)) return false;
  }
  return true;
}

std::vector<std::string> update_key_index(const observe::RunContext& run, const project::TableConfig& config,
                                          const catalog::TableName& name) {
  std::vector<std::string> notes;
  try {
    const auto table = run.lake.catalog.load(name);
    const auto has_column = [&](const std::string& column) {
      return table->metadata->schema().find(column) != nullptr;
    };
    if (!table || !run.project.keeps_key_index || !std::ranges::all_of(config.key, has_column)) return notes;
    const iceberg::TableMetadata& metadata = *table->metadata;
    const FileSet files(run.lake.storage, metadata,
                        iceberg::plan_scan(run.lake.storage, metadata, {.snapshot = metadata.head()}));
    const KeyIndex index(run, config, files, [](const iceberg::DataFile&) { return true; }, notes);
  } catch (const std::exception&) {
    notes.push_back(std::format("the key index is left to the next merge: {}", current_error().what()));
  }
  return notes;
}

}  // namespace tarn::merge
