#include "maintain/parquet_folder.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "maintain/hive_paths.h"
#include "maintain/joined_schema.h"
#include "maintain/other_tables.h"
#include "table/file_reader.h"
#include "table/foreign_parquet.h"

namespace tarn::maintain {
namespace {

constexpr size_t kFootersAtOnce = 256;

struct FolderFile {
  io::FileInfo info;
  std::string name;  // within the folder
  std::vector<HiveValue> partition;
};

/// Other table formats keep removed rows in their folders until they are vacuumed.
void refuse_other_table(std::string_view name) {
  const auto lies_in = [&](std::string_view folder) { return std::format("/{}", name).contains(folder); };
  if (name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz")) {
    throw Error(ErrorKind::kUsage, std::format("{} is an Iceberg table's metadata", name),
                "register each table's own folder");
  }
  if (lies_in("/_delta_log/") || lies_in("/.hoodie/")) {
    throw Error(ErrorKind::kUnsupported,
                std::format("{} belongs to a Delta or Hudi table, whose files may hold rows that it has deleted", name),
                "export the table's rows as plain Parquet, and register that");
  }
}

/// Hive's files have no extension. One that is named as Parquet and is none must be an error, not passed over.
bool seems_parquet(io::Storage& storage, const FolderFile& file) {
  const std::string name = lower_case(file.name);
  if (name.ends_with(".parquet") || name.ends_with(".parq") || name.ends_with(".pq")) return true;
  return file.info.size_bytes >= 4 && storage.open(file.info.location)->read(0, 3) == "PAR";
}

std::string keys_of(const FolderFile& file) {
  const auto keys = file.partition | std::views::transform(&HiveValue::key) | std::ranges::to<std::vector>();
  return keys.empty() ? "no partition" : join(keys, "/");
}

/// One folder on its way to being a table.
class ParquetFolder {
 public:
  ParquetFolder(const observe::RunContext& run, const RegisterRequest& request, std::vector<std::string>& notes)
      : run_(run), storage_(run.lake.storage), request_(request), notes_(notes) {}

  table::TableDraft draft(const std::string& table_location) {
    list_files();
    join_footers();
    table::TableDefinition definition{.partition_by = add_partition_columns(), .keeps_field_ids = true};
    JoinedSchema::Result joined = schema_.finish();
    definition.columns = std::move(joined.fields);
    definition.properties.emplace(iceberg::kNameMappingProperty, iceberg::to_json(joined.mapping));
    definition.properties.emplace(kRegisteredFromProperty, request_.location);
    table::TableDraft made(request_.name, table_location, definition, run_.lake.ids);
    std::vector<iceberg::DataFile> described = run_.executor.map(
        files_, [&](const FolderFile& file) { return describe(file, made.metadata(), joined.mapping); });
    if (const size_t empty = std::erase_if(described, [](const auto& file) { return file.record_count == 0; })) {
      notes_.push_back(std::format("left out {} with no rows", format_count(static_cast<int64_t>(empty), "file")));
    }
    made.add_files(std::move(described));
    made.annotate(std::string(observe::kRunIdKey), run_.run_id);
    return made;
  }

 private:
  void list_files() {
    const std::string& root = request_.location;
    if (const auto only = storage_.stat(root)) return files_.push_back({*only, root.substr(root.rfind('/') + 1)});
    std::vector<io::FileInfo> listed = storage_.list(root);
    std::ranges::sort(listed, {}, &io::FileInfo::location);
    std::vector<std::string> others;
    for (const io::FileInfo& info : listed) {
      FolderFile file{info, info.location.substr(root.size() + 1)};
      refuse_other_table(file.name);
      if (is_hidden_path(file.name) || file.name.ends_with(".crc") || file.name.ends_with("$folder$")) continue;
      if (!seems_parquet(storage_, file)) {
        others.push_back(file.name);
        continue;
      }
      if (request_.reads_hive_partitions) file.partition = hive_values(file.name);
      files_.push_back(std::move(file));
    }
    if (files_.empty()) {
      throw Error(ErrorKind::kNotFound, "it has no Parquet file, and no Iceberg metadata",
                  others.empty() ? "check the path" : "`tarn add` makes CSV and JSON files the source of a table");
    }
    if (others.empty()) return;
    notes_.push_back(std::format("left out {} of other formats than Parquet, such as {}",
                                 format_count(std::ssize(others), "file"), others.front()));
  }

  void join_footers() {
    std::set<std::string> caveats;
    for (size_t first = 0; first < files_.size(); first += kFootersAtOnce) {
      std::vector<table::ForeignColumns> found(std::min(kFootersAtOnce, files_.size() - first));
      run_.executor.run(found.size(), [&](size_t i) {
        found[i] = table::foreign_columns(storage_, files_[first + i].info.location);
      });
      for (size_t i = 0; i < found.size(); ++i) {
        if (i == 0 || found[i].fields != found[i - 1].fields) schema_.add(found[i].fields, files_[first + i].name);
        caveats.merge(found[i].caveats);
      }
    }
    notes_.append_range(caveats);
  }

  std::vector<iceberg::PartitionTerm> add_partition_columns() {
    const FolderFile& first = files_.front();
    const std::string keys = keys_of(first);
    for (const FolderFile& file : files_) {
      if (equal_ignoring_case(keys_of(file), keys)) continue;
      throw Error(
          ErrorKind::kInvalidData,
          std::format("the folders of {} give {}, but those of {} give {}", first.name, keys, file.name, keys_of(file)),
          "move the files that do not belong, or pass --no-hive to take no columns from folder names");
    }
    auto unused_types = request_.partition_types;
    std::vector<iceberg::PartitionTerm> terms;
    for (size_t level = 0; level < first.partition.size(); ++level) {
      const std::string& key = first.partition[level].key;
      const auto is_key = [&](const auto& entry) { return equal_ignoring_case(entry.first, key); };
      const auto given = std::ranges::find_if(request_.partition_types, is_key);
      if (!is_utf8(key))
        throw Error(ErrorKind::kInvalidData, std::format("a folder's name in {} is not UTF-8", first.name));
      if (given != request_.partition_types.end()) {
        schema_.add({{.id = table::kNoFieldId, .name = key, .type = given->second}}, "--partition-type");
      } else if (schema_.type_of(key) == nullptr) {
        schema_.add({{.id = table::kNoFieldId, .name = key, .type = infer_hive_type(texts_at(level))}}, first.name);
      }
      std::erase_if(unused_types, is_key);
      terms.push_back({.column = key});
    }
    if (!unused_types.empty()) {
      throw Error(ErrorKind::kUsage, std::format("--partition-type names `{}`, but the folders give {}",
                                                 unused_types.begin()->first, keys));
    }
    return terms;
  }

  std::vector<std::string> texts_at(size_t level) const {
    std::set<std::string> texts;
    for (const FolderFile& file : files_) {
      if (const auto& text = file.partition[level].text) texts.insert(*text);
    }
    return {texts.begin(), texts.end()};
  }

  iceberg::DataFile describe(const FolderFile& file, const iceberg::TableMetadata& metadata,
                             const std::vector<iceberg::MappedField>& mapping) const {
    iceberg::DataFile described = table::describe_foreign(storage_, file.info, metadata.schema(), mapping);
    for (const auto& [field, hive] : std::views::zip(metadata.spec().fields, file.partition)) {
      const iceberg::Field& column = *metadata.schema().find(field.source_id);
      auto value = hive.text ? parse_hive_value(column.type, *hive.text) : iceberg::Value();
      if (!value) {
        throw Error(ErrorKind::kInvalidData,
                    std::format("{}: {} is no value of `{}`, which is {}", file.name,
                                quote_for_message(hive.text.value_or("")), column.name, to_string(column.type)),
                    "move the file, or pass --no-hive to take no columns from folder names");
      }
      require_same_as_stored(file.name, described, metadata, column, *value);
      described.partition.push_back(std::move(*value));
    }
    return described;
  }

  /// Engines differ in whether they read such a column from the file or from its partition, and all prune by the
  /// latter.
  void require_same_as_stored(const std::string& name, const iceberg::DataFile& file,
                              const iceberg::TableMetadata& metadata, const iceberg::Field& column,
                              const iceberg::Value& value) const {
    const iceberg::ColumnStats* stats = file.stats(column.id);
    if (stats == nullptr) return;  // the file lacks it
    if (iceberg::is_null(value) ? stats->null_count == file.record_count
                                : stats->null_count == 0 && stats->lower_bound == stats->upper_bound &&
                                      stats->lower_bound == value_to_bytes(column.type, value)) {
      return;
    }
    table::FileReader reader(storage_, metadata, file);
    for (size_t group = 0; group < reader.row_groups().size(); ++group) {
      reader.read(group, {.fields = {column}}, [&](const table::Batch& batch, int64_t /*first_row*/) {
        const table::Column cells = batch->column(0);
        for (int64_t row = 0; row < batch->num_rows(); ++row) {
          if (iceberg::compare(table::value_at(*cells, row), value) == 0) continue;
          throw Error(ErrorKind::kInvalidData,
                      std::format("{} has rows whose `{}` is not what its folder's name says", name, column.name),
                      "pass --no-hive to take the column from the files alone");
        }
      });
    }
  }

  const observe::RunContext& run_;
  io::Storage& storage_;
  const RegisterRequest& request_;
  std::vector<std::string>& notes_;
  std::vector<FolderFile> files_;
  JoinedSchema schema_;
};

}  // namespace

table::TableDraft draft_for_parquet_folder(const observe::RunContext& run, const RegisterRequest& request,
                                           const std::string& table_location, std::vector<std::string>& notes) {
  return ParquetFolder(run, request, notes).draft(table_location);
}

}  // namespace tarn::maintain
