#include "cli/add_sample.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "decode/dms_files.h"
#include "ingest/decode_read.h"
#include "ingest/decode_rounds.h"
#include "ingest/file_plan.h"

namespace tarn::cli {
namespace {

using decode::FileKind;
using project::SourceFormat;

constexpr size_t kSampledFiles = 16;
constexpr int64_t kSampledRows = 100'000;
constexpr int64_t kSampledBytes = 64 * kMiB;
constexpr int64_t kRowsToTellAFormat = 1000;

/// Ends the decoding of a file. It is no Error, so that nothing takes it for a fault.
struct FileSampled : std::exception {};

class SampleSink final : public decode::ChangeSink {
 public:
  SampleSink(Sample& sample, int64_t rows, int64_t bytes) : sample_(sample), rows_left_(rows), bytes_left_(bytes) {}

  void accept(const table::Batch& changes) override {
    sample_.profile.add(changes);
    sample_.rows += changes->num_rows();
    spend(changes->num_rows(), arrow::util::TotalBufferSize(*changes));
  }
  void reject(const decode::Rejection& rejection) override {
    ++sample_.rejected_rows;
    spend(1, std::ssize(rejection.payload));
  }

 private:
  void spend(int64_t rows, int64_t bytes) {
    rows_left_ -= rows;
    bytes_left_ -= bytes;
    if (rows_left_ < 0 || bytes_left_ < 0) throw FileSampled();
  }

  Sample& sample_;
  int64_t rows_left_;
  int64_t bytes_left_;
};

class Sampler {
 public:
  Sampler(const observe::RunContext& run, project::TableConfig config) : run_(run), config_(std::move(config)) {
    auto all = source::list_landed_files(run.lake.storage, run.project.root, config_.source.path);
    std::erase_if(all, [&](const source::LandedFile& file) {
      return file.info.size_bytes == 0 ||
             (config_.source.marker && source::is_marker(file.name, *config_.source.marker));
    });
    // From the first to the last, since later files may have more columns.
    const size_t count = std::min(all.size(), kSampledFiles);
    for (size_t i = 0; i < count; ++i) files_.push_back(all[i * (all.size() - 1) / std::max<size_t>(count - 1, 1)]);
    has_all_files_ = count == all.size();
  }

  const std::vector<source::LandedFile>& files() const { return files_; }

  /// Decodes until the rows need no wider shape.
  Sample sample(std::optional<SourceFormat> format, int64_t rows) {
    config_.source.format = format;
    decode::Contract contract = decode::make_contract(config_, nullptr);
    Sample sample;
    ingest::decode_in_rounds(contract, [&] {
      sample = {.format = format, .shape = contract.shape, .is_whole = has_all_files_};
      if (const auto known = decode::known_part(contract.shape)) sample.profile = SampleProfile(*known);
      kinds_.clear();
      std::vector<decode::Drift> drifts;
      for (const source::LandedFile& file : files_) {
        if (auto drift = decode_file(file, contract, rows / std::ssize(files_), sample))
          drifts.push_back(std::move(*drift));
      }
      return drifts;
    });
    return sample;
  }

  /// Of the files that the last sample could open.
  const std::set<FileKind>& kinds() const { return kinds_; }

 private:
  std::optional<decode::Drift> decode_file(const source::LandedFile& landed, const decode::Contract& contract,
                                           int64_t most_rows, Sample& sample) {
    SampleSink sink(sample, most_rows, kSampledBytes / std::ssize(files_));
    decode::RowBuilder rows(contract, sink, most_rows);
    sample.profile.begin_file();
    try {
      const auto file = run_.lake.storage.open(landed.info.location);
      const ingest::FileRead read = ingest::describe_file(config_, landed, *file);
      kinds_.insert(read.kind);
      rows.begin_read({landed.name, ++sample.files});
      decode_all_that_is_there(read, *file, rows, sample);
    } catch (const FileSampled&) {
      sample.is_whole = false;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInternal) throw;
      sample.unreadable.push_back({landed.name, error});
      sample.is_whole = false;
      return std::nullopt;
    }
    return rows.drifted() ? std::optional(rows.drift()) : std::nullopt;
  }

  void decode_all_that_is_there(const ingest::FileRead& read, const io::InputFile& file, decode::RowBuilder& rows,
                                Sample& sample) const {
    try {
      ingest::decode_read(run_, read, file, rows);
    } catch (const Error& error) {
      if (!io::is_unfinished_input(error)) throw;
      sample.is_whole = false;
    }
    rows.flush();
  }

  const observe::RunContext& run_;
  project::TableConfig config_;
  std::vector<source::LandedFile> files_;
  bool has_all_files_ = true;
  std::set<FileKind> kinds_;
};

bool has_dms_name(const source::LandedFile& file) { return decode::DmsFileName(file.name).is_exact; }

/// The change format whose messages have these fields, when they are read as plain rows.
std::optional<SourceFormat> format_of_messages(const iceberg::Type& shape) {
  const auto has = [&](std::string_view name) { return decode::find_field(&shape, name) != nullptr; };
  const iceberg::Field* metadata = decode::find_field(&shape, "metadata");
  if (metadata != nullptr && decode::find_field(&metadata->type, "record-type") != nullptr) return SourceFormat::kDms;
  if (has("op") && (has("before") || has("after"))) return SourceFormat::kDebezium;
  if (has("__op") || has("__deleted") || (has("schema") && has("payload"))) return SourceFormat::kDebezium;
  const iceberg::Field* record_value = has("key") ? decode::find_field(&shape, "value") : nullptr;
  return record_value != nullptr ? format_of_messages(record_value->type) : std::nullopt;
}

std::optional<SourceFormat> find_format(Sampler& sampler) {
  if (std::ranges::any_of(sampler.files(), has_dms_name)) return SourceFormat::kDms;
  const auto is_avro = [](const source::LandedFile& file) { return lower_case(file.name).ends_with(".avro"); };
  if (std::ranges::all_of(sampler.files(), is_avro)) return SourceFormat::kAvro;
  Sample plain = sampler.sample(std::nullopt, kRowsToTellAFormat);
  const std::set<FileKind> kinds = sampler.kinds();
  if (kinds == std::set{FileKind::kCsv}) return SourceFormat::kCsv;
  if (kinds == std::set{FileKind::kParquet}) return SourceFormat::kParquet;
  if (kinds.size() > 1) return std::nullopt;
  if (kinds.empty()) plain = sampler.sample(SourceFormat::kJson, kRowsToTellAFormat);  // saved topics have any name
  if (const auto format = format_of_messages(plain.shape)) return format;
  if (plain.rows > 0) return SourceFormat::kJson;
  // One message's schema part may be too irregular for a plain row.
  return sampler.sample(SourceFormat::kDebezium, kRowsToTellAFormat).rows > 0 ? std::optional(SourceFormat::kDebezium)
                                                                              : std::nullopt;
}

[[noreturn]] void refuse_empty_sample(const Sample& sample, const project::SourceConfig& source) {
  constexpr const char* kHint = "name the format with `--format`, or give a key of `source` as `--option KEY=VALUE`";
  if (sample.unreadable.empty()) {
    throw Error(ErrorKind::kInvalidData, std::format("no row of {} could be read", source.path_for_messages), kHint);
  }
  const auto& [name, error] = sample.unreadable.front();
  throw Error(ErrorKind::kInvalidData, std::format("{}: {}", escape_invalid_utf8(name), error.what()),
              error.hint().empty() ? kHint : std::format("{}; for `tarn add`, {}", error.hint(), kHint));
}

/// The first row of a file without a header would end up in the table file, as the names of its columns.
void refuse_personal_names(const Sample& sample, const project::SourceConfig& source) {
  PiiEvidence names;
  for (const iceberg::Field& column : sample.shape.fields) names.add(column.name);
  if (std::ranges::all_of(names.matches, [](int64_t count) { return count == 0; })) return;
  throw Error(
      ErrorKind::kInvalidData,
      std::format("a column's name in {} looks like personal data, so it may have no header", source.path_for_messages),
      "write the table's file yourself, with `source.header: false` and the columns in order under `schema`");
}

}  // namespace

Sample take_sample(const observe::RunContext& run, const project::SourceConfig& source, const std::string& table_file) {
  Sampler sampler(run, {.file = table_file, .source = source});
  if (sampler.files().empty()) {
    throw Error(ErrorKind::kUsage, std::format("there is nothing to sample in {}", source.path_for_messages),
                "name a file, a folder or a glob that has data; a relative path starts at the project's folder");
  }
  Sample sample = sampler.sample(source.format ? source.format : find_format(sampler), kSampledRows);
  if (sample.shape.fields.empty()) refuse_empty_sample(sample, source);
  refuse_personal_names(sample, source);
  return sample;
}

}  // namespace tarn::cli
